/* Answers N.codes and N.readings with each build that builds.h lists, and writes NAME.answers.
   Each row has an allocation of its own size, so that a sanitizer sees any access beyond it. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Declared so, a call that is not made takes none of the compiler's time. */
#define UNUSED(name) \
    static inline void name##_fired(const int16_t *, uint8_t *); \
    static inline int name##_classify(const int16_t *, int32_t *); \
    static inline char *name##_class_name(int, char *);
#include "builds.h"

struct build {
    const char *codes, *readings, *answers;
    size_t inputs, classes;
    int (*predict)(const int16_t *);
    void (*scores)(const int16_t *, int32_t *);
    int (*encode)(const float *, int16_t *);
};

#define BUILD(name, NAME, number) \
    {#number ".codes", #number ".readings", #name ".answers", NAME##_N_INPUTS, NAME##_N_CLASSES, \
     name##_predict, name##_scores, name##_encode},
static const struct build builds[] = {BUILDS};

static void answer(const struct build *build)
{
    FILE *codes = fopen(build->codes, "rb"), *readings = fopen(build->readings, "rb");
    FILE *answers = fopen(build->answers, "wb");
    float *row = malloc(build->inputs * sizeof *row);
    int16_t *x = malloc(build->inputs * sizeof *x);
    int32_t *scores = malloc(build->classes * sizeof *scores);
    while (fread(x, sizeof *x, build->inputs, codes) && fread(row, sizeof *row, build->inputs, readings)) {
        int32_t label = build->predict(x);
        memset(scores, 0xff, build->classes * sizeof *scores);
        build->scores(x, scores);
        memset(x, 0x5a, build->inputs * sizeof *x);
        int32_t missing = build->encode(row, x);
        fwrite(&label, sizeof label, 1, answers);
        fwrite(scores, sizeof *scores, build->classes, answers);
        fwrite(x, sizeof *x, build->inputs, answers);
        fwrite(&missing, sizeof missing, 1, answers);
    }
    fclose(codes), fclose(readings), fclose(answers);
    free(row), free(x), free(scores);
}

int main(void)
{
    for (size_t at = 0; at < sizeof builds / sizeof *builds; at++)
        answer(&builds[at]);
    return 0;
}
