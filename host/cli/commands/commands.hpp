#pragma once

namespace kullback::cli {

class session;

void run_sweep(session& session);
void run_fit(session& session);
void run_compare(session& session);
void run_significance(session& session);
void run_drift(session& session);
void run_entropy(session& session);
void run_pairwise(session& session);
void run_nearest(session& session);
void run_bench(session& session);
void list_families(session& session);
void list_measures(session& session);
void list_devices(session& session);

}  // namespace kullback::cli
