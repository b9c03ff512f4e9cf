#include "kernels/cuda/rowwise/kernels.cuh"

template struct kullback::cuda::rowwise::launch<float>;
