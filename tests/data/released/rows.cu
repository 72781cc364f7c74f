// cuwidth 0.1.0 wrote report.json for this file and its PTX. None of the three is to be made anew.
extern "C" __global__ void clear_row(char *matrix, size_t cols)
{
    matrix[(unsigned)(blockIdx.x * cols)] = 0;
}
