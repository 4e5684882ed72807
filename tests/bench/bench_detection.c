/* How often the untuned segmentation finds just the true steps. ARGS may name a file of annotated
 * series to score as well: on each line, {"name": ..., "y": [...], "marks": [[...], ...]}, with the
 * first index of each new segment according to each annotator. */
#include <cJSON.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/segment/segment.h"
#include "tests/bench/timing.h"
#include "tests/support/scenarios.h"

enum { DRAWS = 10000, MARGIN = 5 };

typedef struct {
    size_t hits, marks;
} tally;

/* Each mark takes the nearest unused prediction within MARGIN. */
static tally match(size_t n, const bool *marked, const bool *predicted)
{
    bool *unused = memcpy(must_allocate(n, sizeof *unused), predicted, n * sizeof *unused);
    tally result = {0};
    for (size_t mark = 0; mark < n; mark++) {
        result.marks += marked[mark];
        for (size_t turn = 1; marked[mark] && turn <= 2 * MARGIN + 1; turn++) {
            size_t place = turn % 2 ? mark + turn / 2 : mark - turn / 2;
            if (place < n && unused[place]) {
                unused[place] = false;
                result.hits++;
                break;
            }
        }
    }
    free(unused);
    return result;
}

/* As van den Burg and Williams (2020) define it: index 0 counts for everyone, precision is against
 * all the marks together, and recall is averaged over the annotators. */
static double f1_score(size_t n, const bool *predicted, const cJSON *annotators)
{
    bool *any = must_allocate(2 * n, sizeof *any), *own = any + n;
    double recall = 0;
    const cJSON *marks, *mark;
    cJSON_ArrayForEach(marks, annotators)
    {
        memset(own, 0, n * sizeof *own);
        any[0] = own[0] = true;
        cJSON_ArrayForEach(mark, marks)
        {
            if (mark->valueint >= 0 && (size_t)mark->valueint < n)
                any[mark->valueint] = own[mark->valueint] = true;
        }
        tally found = match(n, own, predicted);
        recall += (double)found.hits / (double)found.marks / cJSON_GetArraySize(annotators);
    }
    double precision =
        (double)match(n, any, predicted).hits / (double)match(n, predicted, predicted).marks;
    free(any);
    return 2 * precision * recall / (precision + recall);
}

/* NAN if the series cannot be fitted. Missing samples are left out of the fit. */
static double score_series(const cJSON *values, const cJSON *annotators)
{
    size_t n = (size_t)cJSON_GetArraySize(values), observed = 0, index = 0;
    double *y = must_allocate(2 * n + 1, sizeof *y), *x = y + n, score = NAN;
    size_t *places = must_allocate(n + 1, sizeof *places);
    bool *predicted = must_allocate(n + 1, sizeof *predicted);
    for (const cJSON *value = values ? values->child : NULL; value; value = value->next, index++)
        if (cJSON_IsNumber(value) && isfinite(value->valuedouble)) {
            places[observed] = index;
            y[observed++] = value->valuedouble;
        }
    fl_series series = fl_series_of(observed, y, NULL);
    fl_segment_options options = fl_segment_defaults();
    if (observed > 0 && fl_segment(NULL, &series, &options, x, NULL) == FL_OK) {
        predicted[0] = true;
        for (size_t i = 1; i < observed; i++)
            predicted[places[i]] = x[i] != x[i - 1];
        score = f1_score(n, predicted, annotators);
    }
    free(y);
    free(places);
    free(predicted);
    return score;
}

static bool score_lines(FILE *file)
{
    char *line = NULL;
    size_t capacity = 0, count = 0;
    double total = 0;
    while (!isnan(total) && getline(&line, &capacity, file) > 1) {
        cJSON *series = cJSON_Parse(line);
        const char *name = cJSON_GetStringValue(cJSON_GetObjectItem(series, "name"));
        double score =
            score_series(cJSON_GetObjectItem(series, "y"), cJSON_GetObjectItem(series, "marks"));
        printf("%-44s F1 %.3f\n", name ? name : "", score);
        total += score;
        count++;
        cJSON_Delete(series);
    }
    free(line);
    if (isnan(total) || count == 0)
        fprintf(stderr, "line %zu is not a series with y and marks\n", count ? count : 1);
    else
        printf("Mean of %zu series: F1 %.3f\n", count, total / (double)count);
    return !isnan(total) && count > 0;
}

int main(int argc, char **argv)
{
    printf("Untuned segmentation: share of %d draws with just the true jumps\n", DRAWS);
    for (size_t k = 0; k < scenario_count; k++)
        printf("%-44s %.3f\n", scenarios[k].name, scenario_success(&scenarios[k], DRAWS));
    if (argc < 2 || strcmp(argv[1], "full") == 0)
        return EXIT_SUCCESS;
    FILE *file = fopen(argv[1], "r");
    if (!file) {
        perror(argv[1]);
        return EXIT_FAILURE;
    }
    bool scored = score_lines(file);
    fclose(file);
    return scored ? EXIT_SUCCESS : EXIT_FAILURE;
}
