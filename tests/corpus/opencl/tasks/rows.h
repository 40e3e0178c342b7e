// The steps of the row kernels, so that each kernel spells out only the step in which it differs.
#define EPSILON 1e-5f

float largest_of(__global const float* row, int n) {
  float largest = row[0];
  for (int i = 1; i < n; ++i) largest = fmax(largest, row[i]);
  return largest;
}

void write_softmax(__global const float* x, __global float* y, int n, float shift) {
  float sum = 0;
  for (int i = 0; i < n; ++i) sum += y[i] = exp(x[i] - shift);
  for (int i = 0; i < n; ++i) y[i] /= sum;
}

float mean_of(__global const float* row, int n) {
  float sum = 0;
  for (int i = 0; i < n; ++i) sum += row[i];
  return sum / n;
}

float squared_deviations(__global const float* row, int n, float mean) {
  float sum = 0;
  for (int i = 0; i < n; ++i) sum += (row[i] - mean) * (row[i] - mean);
  return sum;
}
