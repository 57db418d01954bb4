/* One shot of (1/v^2) p_tt - laplace(p) = wavelet(t) delta(x - source), in metres and seconds.
 *
 * Axes run x, depth in 2D and x, y, depth in 3D. Every rank holds the same description. Functions
 * that take the app are collective and give an exit status. */
#ifndef STN_APPS_WAVE_SHOT_H
#define STN_APPS_WAVE_SHOT_H

#include "wave/model.h"
#include "wave/table/table.h"

typedef struct stn_station {
    double position[3];
    /* Of a source: */
    double amplitude, delay;
    double velocity; /* at the nearest point of the model */
} stn_station;

typedef struct stn_stations {
    stn_station *items;
    int64_t count;
} stn_stations;

typedef struct stn_wavelet {
    double *samples; /* NULL for a Ricker wavelet */
    int64_t count;
    double start, interval; /* of the samples */
    double delay;           /* a Ricker's peak; added to the times of the samples */
    /* In Hz: the dominant frequency, and where the spectrum has fallen for good to 3% and 0.01%. */
    double dominant, high, top;
} stn_wavelet;

/* The simulation's grid: the model with absorbing layers around it. */
typedef struct stn_wave_grid {
    int order;
    bool free_surface, pml;
    int layer;     /* thickness, in cells of the finest spacing */
    double finest; /* spacing */
    int64_t extents[3];
    /* The grid index of the model's first point. A free surface lies at index -1. */
    int64_t corner[3];
} stn_wave_grid;

typedef struct stn_wave_timing {
    double dt, limit;
    int64_t steps;
    double interval; /* of the traces, whose sample 0 is at time 0 */
    int64_t samples;
    bool exact; /* the error of the time stepping is taken out of the traces */
} stn_wave_timing;

typedef struct stn_shot {
    stn_wave_model model;
    stn_stations sources, receivers;
    stn_wavelet wavelet;
    stn_wave_grid grid;
    stn_wave_timing timing;
} stn_shot;

/* The app's own flags, and those of a run that do not apply to it. */
extern const stn_flag stn_wave_flags[];
extern const char *const stn_wave_without[];

/* Fills a zeroed shot from the flags and the files that they name. Free it after a failure too. */
int stn_wave_read_shot(const stn_app *app, stn_shot *shot);
void stn_wave_free_shot(stn_shot *shot);

/* csv.c: rank 0 reads the file. Release table->rows with free(). */
int stn_wave_read_csv(const stn_app *app, const char *path, const stn_column *columns,
                      int column_count, stn_table *table);

/* stations.c */
int stn_wave_read_stations(const stn_app *app, stn_shot *shot);

/* wavelet.c */
int stn_wave_read_wavelet(const stn_app *app, stn_shot *shot);
double stn_wavelet_end(const stn_wavelet *wavelet);
/* The wavelet at each step, `delay` later. Release with free(). NULL if memory ran out. */
double *stn_wavelet_sample(const stn_shot *shot, double delay, int64_t *length);

/* scheme.c, in the order of use */
int stn_wave_choose_step(const stn_app *app, stn_shot *shot);
int stn_wave_choose_grid(const stn_app *app, stn_shot *shot);
int stn_wave_choose_record(const stn_app *app, stn_shot *shot);

/* program.c */
int stn_wave_write_program(stn_app *app, const stn_shot *shot);

/* launch.c: describes the shot to the library, starts it and loads the model. */
int stn_wave_launch(stn_app *app, stn_shot *shot);

/* picture.c: --picture. The first checks it before the run. */
int stn_wave_check_picture(const stn_app *app, const stn_shot *shot);
int stn_wave_draw_picture(const stn_app *app, const stn_shot *shot);

#endif
