/* Usage: answer IMAGES ROWS. IMAGES holds records of a 32-bit length and that many bytes; ROWS holds int16 codes.
 * Prints a line a record: its status, then for each row the class, margin and scores under the latest good image.
 * Each image ends where its allocation does, so that ASan sees a read past it, and alignments take turns. */
#include <stdio.h>
#include <stdlib.h>

#include "model.h"

static void answer(const rulebit_image *image, FILE *rows)
{
    int16_t x[MODEL_N_INPUTS];
    int32_t margin, scores[MODEL_N_CLASSES];
    for (rewind(rows); fread(x, sizeof x, 1, rows) == 1;) {
        int best = model_classify(image, x, &margin);
        if (best != model_predict(image, x))
            abort();
        printf(" %d %ld", best, (long)margin);
        model_scores(image, x, scores);
        for (int label = 0; label < MODEL_N_CLASSES; label++)
            printf(" %ld", (long)scores[label]);
    }
}

int main(int count, char **arguments)
{
    FILE *images = fopen(arguments[count - 2], "rb"), *rows = fopen(arguments[count - 1], "rb");
    rulebit_image image;
    char *running = NULL;
    uint32_t length;
    for (size_t offset = 0; fread(&length, sizeof length, 1, images) == 1; offset = (offset + 1) % 4) {
        char *block = malloc(offset + length);
        if (fread(block + offset, 1, length, images) != length)
            abort();
        rulebit_status status = model_open(&image, block + offset, length);
        free(status == RULEBIT_OK ? running : block);
        if (status == RULEBIT_OK)
            running = block;
        printf("%d", status);
        if (running)
            answer(&image, rows);
        printf("\n");
    }
    return 0;
}
