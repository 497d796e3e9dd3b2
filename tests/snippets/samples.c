/* Gives a snippet's on_sample every sample of the motor's log, which the argument names. */
#include <stdio.h>

static void stop_the_motor(void) { puts("stopped"); }

#include "snippet.inc"

int main(int count, char **arguments)
{
    FILE *log = fopen(arguments[count - 1], "r");
    float readings[3];
    while (fscanf(log, "%*s %*d,%f,%f,%f", &readings[0], &readings[1], &readings[2]) == 3)
        on_sample(readings);
    return 0;
}
