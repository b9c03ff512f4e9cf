#pragma once

#define KULLBACK_API __attribute__((visibility("default")))
