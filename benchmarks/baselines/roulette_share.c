/* Prints the exact share of one stored task of a count by signs, for any even ring up to 32. It needs nothing of everyway.
 *
 *   cc -O3 roulette_share.c -o share && ./share RING < prefixes.txt
 *
 * Each line of the input is one prefix, as its digits 0 and 1, such as [0 1 1]. docs/format.md says what they mean.
 * This is the plainest way that is fast enough: one sign vector at a time, in tables of 64-bit entries for the sets of holes of each size.
 * An entry is at most 16!, and W at most 31!, which takes 113 bits. Adding up the share is checked, so nothing can overflow.
 * It takes 0.6 GB of memory for ring 28, 2.4 GB for ring 30, and 9 GB for ring 32.
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct { int64_t forward, backward; } Orders; /* Of a set of holes, from the game's start and from its end. */
static int n, angles[32], signs;
static uint32_t every_angle;
static Orders *tables[2]; /* For the sets of even size, and for those of odd size. */
static uint32_t choose[33][33], low_place[1 << 16], high_place[17][1 << 15];
static __int128 share;
static long stood_for;

static void fail(const char *why) { fprintf(stderr, "error: %s\n", why), exit(2); }

static uint32_t rank(uint32_t mask) {
    uint32_t mixed = mask * 0x7FEB352Du;
    return (mixed ^ mixed >> 15) * 0x846CA68Bu;
}

static int gcd(int a, int b) { return b ? gcd(b, a % b) : a; }

/* The size of the vector's orbit if it has the least rank there, and otherwise 0. */
static int stands_for(uint32_t mask) {
    int maps = 0, keeping = 0;
    for (int unit = 1; unit < n; unit++)
        for (int shift = 0; gcd(unit, n) == 1 && shift < n; shift += n / 2) {
            uint32_t image = 0;
            for (int angle = 0; angle < n; angle++) image |= (mask >> angle & 1) << (angle * unit + shift) % n;
            if (rank(image) < rank(mask) || rank(image ^ every_angle) < rank(mask)) return 0;
            maps += 2, keeping += (image == mask) + ((image ^ every_angle) == mask);
        }
    return maps / keeping;
}

/* What some of a set's holes add to its place among the sets of its size, if `below` of its holes are smaller. */
static uint32_t places(uint32_t holes, int below) {
    uint32_t sum = 0;
    for (; holes; holes &= holes - 1) sum += choose[__builtin_ctz(holes)][++below];
    return sum;
}

static uint32_t place(uint32_t set) { return low_place[set & 65535] + high_place[__builtin_popcount(set & 65535)][set >> 16]; }

/* The next larger number with as many bits set. */
static uint64_t next(uint64_t set) {
    uint64_t carried = set + (set & -set);
    return carried | (set ^ carried) >> (2 + __builtin_ctzl(set));
}

/* W: an order is its first n/2 holes, and then the others. Hole h is bit h - 1 of a set. */
static __int128 w(uint32_t mask) {
    int weight[32];
    for (int angle = 0; angle < n; angle++) weight[angle] = angle % (n / 2) == 0 ? 0 : mask >> angle & 1 ? -1 : 1;
    uint32_t all = (1u << (n - 1)) - 1;
    __int128 total = 0;
    tables[0][0] = (Orders){1, 1};
    for (int size = 1; size <= n / 2; size++) {
        Orders *before = tables[(size - 1) % 2], *entry = tables[size % 2];
        for (uint64_t set = (1u << size) - 1; set <= all; set = next(set)) {
            Orders sum = {0, 0};
            int turned = 0;
            for (uint32_t rest = set; rest; rest &= rest - 1) {
                Orders lacking = before[place(set ^ (rest & -rest))];
                sum.forward += lacking.forward, sum.backward += lacking.backward, turned += 1 + __builtin_ctz(rest);
            }
            turned %= n;
            /* The stop where the two parts meet gets its weight from the second part alone. */
            if (size == n / 2) total += (__int128)sum.forward * before[place(all ^ set)].backward;
            else *entry++ = (Orders){sum.forward * weight[turned], sum.backward * weight[(n + n / 2 - turned) % n]};
        }
    }
    return total;
}

/* Every sign vector that begins with the `given` signs of the mask. */
static void add_vectors(uint32_t mask, int given) {
    if (given < signs) {
        add_vectors(mask, given + 1), add_vectors(mask | 1u << angles[given], given + 1);
        return;
    }
    int size = stands_for(mask);
    if (!size) return;
    stood_for += size;
    if (__builtin_add_overflow(share, w(mask) * (__builtin_popcount(mask) % 2 ? -size : size), &share)) fail("the share passes 127 bits");
}

static void print(__int128 number) {
    if (number < 0) putchar('-'), number = -number;
    if (number > 9) print(number / 10);
    putchar('0' + (int)(number % 10));
}

int main(int argc, char **argv) {
    n = argc == 2 ? atoi(argv[1]) : 0;
    if (n < 2 || n > 32 || n % 2) fail("give an even ring from 2 to 32, and the prefixes on standard input");
    for (int angle = 1; angle < n; angle++)
        if (angle != n / 2) angles[signs++] = angle, every_angle |= 1u << angle;
    for (int of = 0; of <= 32; of++)
        for (int some = 0; some <= of; some++) choose[of][some] = some && some < of ? choose[of - 1][some - 1] + choose[of - 1][some] : 1;
    for (uint32_t low = 0; low < 1 << 16; low++) low_place[low] = places(low, 0);
    for (int below = 0; below <= 16; below++)
        for (uint32_t high = 0; high < 1 << 15; high++) high_place[below][high] = places(high << 16, below);
    for (int odd = 0; odd < 2; odd++)
        if (!(tables[odd] = malloc(sizeof(Orders) * choose[n - 1][n / 2 - 1]))) fail("there is not enough memory");
    char line[4096];
    int depth = -1;
    while (fgets(line, sizeof line, stdin)) {
        if (line[strspn(line, " \t\r\n")] == 0) continue;
        if (line[strspn(line, "01[](), \t\r\n")] != 0) fail("a prefix has only the digits 0 and 1");
        uint32_t mask = 0;
        int given = 0;
        for (char *at = line; (at = strpbrk(at, "01")); at++) {
            if (given == signs) fail("a prefix is too long for this ring; give one on each line");
            mask |= (uint32_t)(*at == '1') << angles[given++];
        }
        if (depth >= 0 && given != depth) fail("the prefixes of a task are all equally long");
        add_vectors(mask, depth = given);
    }
    if (depth < 0) fail("there are no prefixes on standard input");
    printf("signed_share "), print(share), printf("\nsign_vectors %ld\n", stood_for);
}
