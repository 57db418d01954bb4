#include "base/memory.h"
#include "base/text.h"
#include "common/app.h"
#include "tool/commands.h"

#include <stdio.h>
#include <string.h>

static const struct {
    const char *name;
    int (*main)(int argc, char **argv);
    const char *help;
} commands[] = {
    {"run", stn_command_run, "runs a stencil program"},
    {"plan", stn_command_plan, "shows what each rank would choose, without MPI or a GPU"},
    {"emit", stn_command_emit, "prints the generated C or CUDA source"},
    {"bench", stn_command_bench, "times standard programs beside the memory roofline"},
    {"devices", stn_command_devices, "lists the known GPUs; under mpirun, where each rank runs"},
    {"calibrate", stn_command_calibrate, "measures this GPU or CPU for the performance model"},
};

static void print_help(FILE *stream)
{
    fprintf(stream, "Usage: stencilon COMMAND [FLAGS]\n\n"
                    "Stencil computations across MPI ranks and GPUs.\n\n");
    for (int at = 0; at < STN_COUNT(commands); at++)
        fprintf(stream, "  %-11s%s\n", commands[at].name, commands[at].help);
    fprintf(stream, "\nstencilon COMMAND --help lists a command's flags.\n\nExample:\n"
                    "  mpirun -n 4 stencilon run heat.stencil --grid 256x256x256 --steps 100\n");
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        print_help(stderr);
        return STN_EXIT_USAGE;
    }
    const char *word = argv[1];
    if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0) {
        print_help(stdout);
        return STN_EXIT_DONE;
    }
    if (strcmp(word, "--version") == 0) {
        printf("stencilon %s\n", stn_version());
        return STN_EXIT_DONE;
    }
    stn_nearest nearest = {.word = word};
    for (int at = 0; at < STN_COUNT(commands); at++) {
        if (strcmp(word, commands[at].name) == 0)
            return commands[at].main(argc - 1, argv + 1);
        stn_nearest_offer(&nearest, commands[at].name);
    }
    if (strstr(word, ".stencil"))
        fprintf(stderr, "stencilon: error: a command comes first, as in: stencilon run %s\n", word);
    else if (nearest.best)
        fprintf(stderr, "stencilon: error: unknown command '%s'; did you mean '%s'?\n", word,
                nearest.best);
    else
        fprintf(stderr, "stencilon: error: unknown command '%s'; see stencilon --help\n", word);
    return STN_EXIT_USAGE;
}
