/* Runs on the host: answers the rows of codes.bin and readings.bin, and prints nanoseconds a call.
   Each row has an allocation of its own size, so that a sanitizer sees any access beyond it. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "model.h"

static size_t inputs, classes, columns;

static void require(int holds, const char *what)
{
    if (!holds) {
        perror(what);
        exit(1);
    }
}

static void *allocate(size_t size)
{
    void *memory = malloc(size);
    require(memory != NULL, "malloc");
    return memory;
}

static FILE *open_file(const char *name, const char *mode)
{
    FILE *file = fopen(name, mode);
    require(file != NULL, name);
    return file;
}

static void get(FILE *file, void *values, size_t size)
{
    require(fread(values, size, 1, file) == 1, "fread");
}

static void put(FILE *file, const void *values, size_t size)
{
    require(fwrite(values, size, 1, file) == 1, "fwrite");
}

static void classify(size_t rows)
{
    FILE *codes = open_file("codes.bin", "rb");
    FILE *predicted = open_file("predicted.bin", "wb"), *scores = open_file("scores.bin", "wb");
    int16_t *x = allocate(inputs * sizeof *x);
    int32_t *sums = allocate(classes * sizeof *sums);
    while (rows--) {
        get(codes, x, inputs * sizeof *x);
        int32_t label = model_predict(x);
        put(predicted, &label, sizeof label);
        memset(sums, 0xff, classes * sizeof *sums);
        model_scores(x, sums);
        put(scores, sums, classes * sizeof *sums);
    }
    free(x);
    free(sums);
}

static void encode(size_t rows)
{
    FILE *readings = open_file("readings.bin", "rb");
    FILE *encoded = open_file("encoded.bin", "wb"), *missing = open_file("missing.bin", "wb");
    float *row = allocate(columns * sizeof *row);
    int16_t *x = allocate(columns * sizeof *x);
    while (rows--) {
        get(readings, row, columns * sizeof *row);
        memset(x, 0x5a, columns * sizeof *x);
        int32_t count = model_encode(row, x);
        put(missing, &count, sizeof count);
        put(encoded, x, columns * sizeof *x);
    }
    free(row);
    free(x);
}

static double nanoseconds_a_call(size_t rows)
{
    int16_t *x = allocate(rows * inputs * sizeof *x);
    get(open_file("codes.bin", "rb"), x, rows * inputs * sizeof *x);
    size_t passes = 1;
    double seconds;
    for (;; passes *= 2) { /* until the clock's own cost and grain no longer matter */
        clock_t start = clock();
        for (size_t pass = 0; pass < passes; pass++)
            for (size_t row = 0; row < rows; row++)
                model_predict(x + row * inputs);
        seconds = (double)(clock() - start) / CLOCKS_PER_SEC;
        if (seconds >= 0.01)
            break;
    }
    free(x);
    return 1e9 * seconds / (double)(passes * rows);
}

/* Arguments: inputs, classes, rows to time, rows of codes, rows and columns of readings. */
int main(int argc, char **argv)
{
    require(argc == 7, "arguments");
    inputs = strtoul(argv[1], NULL, 10);
    classes = strtoul(argv[2], NULL, 10);
    columns = strtoul(argv[6], NULL, 10);
    classify(strtoul(argv[4], NULL, 10));
    encode(strtoul(argv[5], NULL, 10));
    printf("%f\n", nanoseconds_a_call(strtoul(argv[3], NULL, 10)));
    require(fflush(NULL) == 0, "fflush");
    return 0;
}
