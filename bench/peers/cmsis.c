/* Runs CMSIS-DSP's predictors on the job that QEMU's loader put at JOB, and prints in hex each
   row's class and then the mean instructions a row. */
#include "arm_math.h"
#include "arm_math_f16.h"
#include "harness.h"

enum { LINEAR, POLYNOMIAL, RBF, SIGMOID, RBF_F16 };

struct job {
    uint32_t kernel, features, vectors, rows, degree;
    float gamma, coef0, bias;
    float numbers[]; /* coefficients, vectors, rows */
};

static __attribute__((noinline)) void run(void) {
    const struct job *job = (const struct job *)JOB;
    const float *coefficients = job->numbers, *vectors = coefficients + job->vectors;
    const float *rows = vectors + job->vectors * job->features;
    static const int32_t classes[2] = {1, 0};
    arm_svm_linear_instance_f32 linear;
    arm_svm_polynomial_instance_f32 polynomial;
    arm_svm_rbf_instance_f32 rbf;
    arm_svm_sigmoid_instance_f32 sigmoid;
#define COMMON job->vectors, job->features, job->bias, coefficients, vectors, classes
    arm_svm_linear_init_f32(&linear, COMMON);
    arm_svm_polynomial_init_f32(&polynomial, COMMON, job->degree, job->coef0, job->gamma);
    arm_svm_rbf_init_f32(&rbf, COMMON, job->gamma);
    arm_svm_sigmoid_init_f32(&sigmoid, COMMON, job->coef0, job->gamma);
#ifdef ARM_FLOAT16_SUPPORTED
    float16_t *halves = (float16_t *)(rows + job->rows * job->features);
    for (const float *number = job->numbers; number != (const float *)halves; number++) halves[number - job->numbers] = *number;
    arm_svm_rbf_instance_f16 rbf_f16;
    arm_svm_rbf_init_f16(&rbf_f16, job->vectors, job->features, job->bias, halves, halves + job->vectors, classes, job->gamma);
#endif

    uint32_t calibration = calibrate(), start, ticks = 0;
    for (uint32_t row = 0; row < job->rows; row++) {
        const float *input = rows + row * job->features;
        int32_t class = -1;
        start = NOW();
        switch (job->kernel) {
        case LINEAR: arm_svm_linear_predict_f32(&linear, input, &class); break;
        case POLYNOMIAL: arm_svm_polynomial_predict_f32(&polynomial, input, &class); break;
        case RBF: arm_svm_rbf_predict_f32(&rbf, input, &class); break;
        case SIGMOID: arm_svm_sigmoid_predict_f32(&sigmoid, input, &class); break;
#ifdef ARM_FLOAT16_SUPPORTED
        case RBF_F16: arm_svm_rbf_predict_f16(&rbf_f16, halves + (input - job->numbers), &class); break;
#endif
        }
        ticks += TICKS_SINCE(start);
        print(class);
    }
    print((uint64_t)ticks * (2 << 20) / calibration / job->rows);
}
