/* The first three searches of more_searches.py, as one would write them in C. Usage: KIND SIZE. It prints the solutions and the seconds of CPU. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static int n;
long row[256]; /* Not static, so that the compiler keeps the stores. */
static int lines[8], columns[7], jumps[64][9];
static char seen[256];

static long latin(int depth) {
    if (depth == 7 * (n - 1)) return 1;
    int line = depth / 7, column = depth % 7, free = ~(lines[line] | columns[column]);
    long found = 0;
    for (int symbol = 0; symbol < 7; symbol++) {
        if (!(free >> symbol & 1)) continue;
        row[depth] = symbol, lines[line] ^= 1 << symbol, columns[column] ^= 1 << symbol;
        found += latin(depth + 1);
        lines[line] ^= 1 << symbol, columns[column] ^= 1 << symbol;
    }
    return found;
}

static long knight(int depth) {
    if (depth == 5 * n - 1) return 1;
    long found = 0;
    for (int *cell = jumps[row[depth]]; *cell >= 0; cell++) {
        if (seen[*cell]) continue;
        row[depth + 1] = *cell, seen[*cell] = 1;
        found += knight(depth + 1);
        seen[*cell] = 0;
    }
    return found;
}

static long golomb(int marks) {
    if (marks == 9) return 1;
    long found = 0;
    for (int mark = row[marks - 1] + 1, at; mark <= n; mark++) {
        for (at = 0; at < marks && !seen[mark - row[at]];) at++;
        if (at < marks) continue;
        row[marks] = mark;
        for (at = 0; at < marks; at++) seen[mark - row[at]] = 1;
        found += golomb(marks + 1);
        for (at = 0; at < marks; at++) seen[mark - row[at]] = 0;
    }
    return found;
}

int main(int count, char **words) {
    if (count != 3) return 2;
    n = atoi(words[2]);
    long found;
    if (!strcmp(words[1], "latin")) {
        for (int column = 0; column < 7; column++) columns[column] = 1 << column;
        found = latin(0);
    } else if (!strcmp(words[1], "knight")) {
        for (int a = 0; a < 5 * n; a++) {
            int *next = jumps[a];
            for (int b = 0; b < 5 * n; b++)
                if (abs((a / 5 - b / 5) * (a % 5 - b % 5)) == 2) *next++ = b;
            *next = -1;
        }
        seen[0] = 1, found = knight(0);
    } else if (!strcmp(words[1], "golomb")) found = golomb(1);
    else return 2;
    printf("%ld %.3f\n", found, (double)clock() / CLOCKS_PER_SEC);
}
