/* Runs on the host: feeds the rows of rows.bin, and writes labels.bin and features.bin.
   With an argument, it prints instead the nanoseconds of the last row's push. */
#include <stdio.h>
#include <time.h>

#include "feed.c"

static double nanoseconds_a_push(const model_window *before, const int16_t *sample)
{
    for (long calls = 1;; calls *= 2) { /* until the clock's own cost and grain no longer matter */
        clock_t start = clock();
        for (long call = 0; call < calls; call++) {
            window.oldest = before->oldest;
            window.count = before->count;
            model_push(&window, sample);
        }
        double seconds = (double)(clock() - start) / CLOCKS_PER_SEC;
        if (seconds >= 0.01)
            return 1e9 * seconds / (double)calls;
    }
}

int main(int argc, char **argv)
{
    static model_window before;
    static int16_t row[1 + MODEL_N_CHANNELS], x[MODEL_N_INPUTS];
    FILE *rows = fopen("rows.bin", "rb");
    FILE *labels = fopen("labels.bin", "wb"), *features = fopen("features.bin", "wb");
    if (!rows || !labels || !features) {
        perror(argv[0]);
        return 1;
    }
    while (fread(row, sizeof row, 1, rows) == 1) {
        before.oldest = window.oldest;
        before.count = window.count;
        int32_t label = model_feed(row, x);
        fwrite(&label, sizeof label, 1, labels);
        fwrite(x, sizeof x, 1, features);
    }
    if (argc > 1)
        printf("%f\n", nanoseconds_a_push(&before, row + 1));
    return fflush(NULL) != 0;
}
