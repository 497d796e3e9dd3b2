/* Runs on the emulated chip: one call a row, with no trip back to Python between rows. */
#include <stdint.h>

struct job {
    int32_t (*function)(uint32_t, uint32_t, uint32_t, uint32_t);
    uint32_t rows;
    int32_t *results;
    struct {
        uint32_t first, step;
    } arguments[4];
};

#define ARGUMENT(n) (job->arguments[n].first + row * job->arguments[n].step)

void repeat(const struct job *job)
{
    for (uint32_t row = 0; row < job->rows; row++)
        job->results[row] = job->function(ARGUMENT(0), ARGUMENT(1), ARGUMENT(2), ARGUMENT(3));
}
