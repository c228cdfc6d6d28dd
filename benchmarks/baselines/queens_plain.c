/* N queens by a plain backtracker on three masks of attacked files, with no symmetry.
 *
 *   cc -O3 -march=native queens_plain.c -o queens_plain
 *   ./queens_plain 8          prints "92 solutions, ... nodes"
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

static uint32_t every;
static uint64_t solutions, nodes;

static void search(uint32_t straight, uint32_t left, uint32_t right) {
    nodes++;
    if (straight == every) {
        solutions++;
        return;
    }
    for (uint32_t open = every & ~(straight | left | right); open; open &= open - 1) {
        uint32_t queen = open & -open;
        search(straight | queen, (left | queen) << 1, (right | queen) >> 1);
    }
}

int main(int argc, char **argv) {
    int size = argc == 2 ? atoi(argv[1]) : 0;
    if (size < 1 || size > 31) return fputs("usage: queens_plain N\n", stderr), 2;
    every = (1u << size) - 1;
    search(0, 0, 0);
    printf("%llu solutions, %llu nodes\n", (unsigned long long)solutions, (unsigned long long)nodes);
}
