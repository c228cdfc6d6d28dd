/* A straightforward pruned search for the classes of a snake's foldings, in a box of up to 64 cells.
 * With -DWIDE, up to 128.
 *
 * Depth first on a bit board: whole segments, one start for each symmetry class, and no board with a free
 * cell that has no way in, two cells that could only be the end, or an end of the wrong colour.
 *
 *   cc -O3 -march=native snake_pruned.c -o snake_pruned
 *   ./snake_pruned 3 3 3 STSTSTSTTTTSTSTTTSTTSTTTS       prints "48 foldings, ... nodes"
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef WIDE
typedef unsigned __int128 Board;
#else
typedef uint64_t Board;
#endif
enum { MOST = 8 * sizeof(Board) };

static int cells, size[3], stride[3], segments, length[MOST], maps, map[48][MOST];
static Board above[3], below[3], black, end_colour, piece[MOST][MOST][6];
static uint64_t classes, nodes;

static int hopeless(Board free, int head) {
    Board open = free | (Board)1 << head, one = 0, two = 0;
    for (int axis = 0; axis < 3; axis++) {
        Board up = open >> stride[axis] % MOST & above[axis], down = open << stride[axis] % MOST & below[axis];
        two |= (one & (up | down)) | (up & down);
        one |= up | down;
    }
    Board ends = free & ~two;
    return (ends & (ends - 1)) || (ends & ~(one & end_colour));
}

/* `keeping` holds the maps, the identity apart, that keep every cube so far. Returns 0 if one gives a lesser cell. */
static int least(uint64_t *keeping, int cell) {
    for (uint64_t left = *keeping; left; left &= left - 1) {
        int g = __builtin_ctzll(left);
        if (map[g][cell] < cell) return 0;
        if (map[g][cell] > cell) *keeping &= ~(1ULL << g);
    }
    return 1;
}

static void search(int segment, int head, int from_axis, Board free, uint64_t keeping) {
    nodes++;
    if (segment == segments) {
        classes++;
        return;
    }
    for (int dir = 0; dir < 6; dir++) {
        Board laid = piece[length[segment]][head][dir];
        uint64_t kept = keeping;
        if (dir / 2 == from_axis || !laid || (laid & ~free)) continue;
        int next = head + (dir % 2 ? -1 : 1) * stride[dir / 2] * length[segment];
        if (least(&kept, next) && !hopeless(free ^ laid, next)) search(segment + 1, next, dir / 2, free ^ laid, kept);
    }
}

static void find_maps(void) {
    static const int orders[6][3] = {{0, 1, 2}, {0, 2, 1}, {1, 0, 2}, {1, 2, 0}, {2, 0, 1}, {2, 1, 0}};
    for (int order = 0; order < 6; order++)
        for (int flips = 0; flips < 8; flips++) {
            int fresh = 1;
            memset(map[maps], 0, sizeof map[0]);
            for (int axis = 0; axis < 3; axis++) {
                int from = orders[order][axis];
                fresh &= size[from] == size[axis];
                for (int c = 0; c < cells; c++) {
                    int at = c / stride[from] % size[from];
                    map[maps][c] += stride[axis] * (flips >> axis & 1 ? size[from] - 1 - at : at);
                }
            }
            for (int g = 0; g < maps; g++) fresh &= memcmp(map[g], map[maps], sizeof map[0]) != 0;
            maps += fresh;
        }
}

int main(int argc, char **argv) {
    if (argc != 5) return fputs("usage: snake_pruned X Y Z JOINTS\n", stderr), 2;
    for (int axis = 0; axis < 3; axis++) size[axis] = atoi(argv[axis + 1]);
    stride[0] = size[1] * size[2], stride[1] = size[2], stride[2] = 1, cells = size[0] * stride[0];
    const char *joints = argv[4];
    if (cells < 2 || cells > MOST || (int)strlen(joints) != cells - 2 || joints[strspn(joints, "ST")])
        return fputs("JOINTS needs one S or T for each inner cube, in a box of up to 64 cells (-DWIDE: 128)\n", stderr), 2;
    for (int cube = 1; cube < cells; cube++) length[segments]++, segments += joints[cube - 1] != 'S';
    for (int c = 0; c < cells; c++) {
        int sum = 0;
        for (int axis = 0; axis < 3; axis++) {
            int at = c / stride[axis] % size[axis];
            sum += at;
            above[axis] |= (Board)(at + 1 < size[axis]) << c;
            below[axis] |= (Board)(at > 0) << c;
            for (int k = 1; at + k < size[axis]; k++)
                piece[k][c][2 * axis] = piece[k - 1][c][2 * axis] | (Board)1 << (c + k * stride[axis]);
            for (int k = 1; k <= at; k++)
                piece[k][c][2 * axis + 1] = piece[k - 1][c][2 * axis + 1] | (Board)1 << (c - k * stride[axis]);
        }
        black |= (Board)(sum % 2) << c;
    }
    find_maps();
    for (int c = 0; c < cells; c++) {
        uint64_t keeping = (1ULL << maps) - 2;
        end_colour = (int)(black >> c & 1) == cells % 2 ? black : ~black;
        if (cells % 2 && black >> c & 1) continue; /* An odd box has too few of this colour for a chain to begin on it. */
        if (least(&keeping, c)) search(0, c, -1, (~(Board)0 >> (MOST - cells)) ^ (Board)1 << c, keeping);
    }
    printf("%llu foldings, %llu nodes\n", (unsigned long long)(classes * maps), (unsigned long long)nodes);
}
