/* Hochbaum's pseudoflow algorithm, highest label first.
 *
 * Vertices form trees, and only a root has an excess. A root with a positive one is strong. It
 * hangs its tree on another by an edge with room, and pushes its excess to that tree's root; each
 * edge that fills on the way cuts off a new strong tree.
 *
 * Labels steer this. An arc with room falls by at most 1, labels never fall from a root to its
 * leaves, and a deficit has label 0. So a tree above a label that no vertex has can reach no
 * deficit, and is on the upper side of the cut. Children with their parent's label come first in
 * their ring, which keeps each step of a search O(1) at any degree. */
#include "core/graph/pseudoflow.h"

#define NONE FL_NO_VERTEX
#define LIFTED UINT32_MAX

typedef struct {
    fl_network network;
    double *excess;
    uint32_t *label;
    fl_forest_node *nodes;
    fl_label_bucket *buckets;
    uint32_t top;     /* buckets up to this one are in use */
    uint32_t highest; /* and none above this has a root */
    double negligible;
    size_t steps;
} search;

static inline void attach(fl_forest_node *nodes, uint32_t v, uint32_t parent, uint32_t arc,
                          bool first)
{
    uint32_t eldest = nodes[parent].child;
    nodes[v].parent = parent;
    nodes[v].arc = arc;
    if (eldest == NONE) {
        nodes[parent].child = nodes[v].next = nodes[v].previous = v;
        return;
    }
    uint32_t youngest = nodes[eldest].previous;
    nodes[v].next = eldest;
    nodes[v].previous = youngest;
    nodes[youngest].next = nodes[eldest].previous = v;
    if (first)
        nodes[parent].child = v;
}

static inline void detach(fl_forest_node *nodes, uint32_t v)
{
    fl_forest_node *node = &nodes[v], *parent = &nodes[node->parent];
    nodes[node->previous].next = node->next;
    nodes[node->next].previous = node->previous;
    if (parent->child == v)
        parent->child = node->next == v ? NONE : node->next;
    node->parent = NONE;
}

/* Leaves v for its parent, whose next child then comes first. */
static inline uint32_t go_up(fl_forest_node *nodes, uint32_t v)
{
    nodes[nodes[v].parent].child = nodes[v].next;
    return nodes[v].parent;
}

static inline void add_strong_root(search *s, uint32_t v)
{
    uint32_t label = s->label[v];
    s->nodes[v].next = s->buckets[label].roots;
    s->buckets[label].roots = v;
    s->highest = label > s->highest ? label : s->highest;
}

/* From the last vertex to the first, each hands its excess of either sign to the earlier neighbour
 * whose edge is left with most room, and becomes its child. Most excess cancels on the way. */
static fl_status build_forest(search *s, size_t count, const uint32_t *vertices, fl_pace *pace)
{
    const fl_network *network = &s->network;
    for (size_t k = 0; k < count; k++) {
        uint32_t v = vertices[k];
        s->label[v] = 0;
        s->nodes[v] = (fl_forest_node){.parent = NONE, .child = NONE, .cursor = network->first[v]};
    }
    for (size_t k = count; k-- > 0;) {
        uint32_t v = vertices[k], best = NONE;
        double excess = s->excess[v], most = 0;
        for (uint32_t a = network->first[v]; a < network->first[v + 1]; a++) {
            double room = fl_network_capacity(network, a) - fabs(network->arcs[a].flow + excess);
            bool better = (network->arcs[a].head < v) & (room > most);
            best = better ? a : best;
            most = better ? room : most;
        }
        if (best != NONE) {
            uint32_t parent = network->arcs[best].head;
            fl_network_set_flow(network, best, network->arcs[best].flow + excess);
            s->excess[parent] += excess;
            s->excess[v] = 0;
            attach(s->nodes, v, parent, best, false);
        } else if (excess > s->negligible) {
            add_strong_root(s, v);
        }
        FL_TRY(fl_network_poll(network, v, pace));
    }
    return FL_OK;
}

/* Hangs the tree of v from the head of its arc, by reversing the path from v to its root. */
static void merge(search *s, uint32_t v, uint32_t arc)
{
    fl_forest_node *nodes = s->nodes;
    uint32_t parent = s->network.arcs[arc].head;
    for (bool same_label = false;; same_label = true) {
        uint32_t above = nodes[v].parent, arc_above = nodes[v].arc;
        if (above != NONE)
            detach(nodes, v);
        attach(nodes, v, parent, arc, same_label);
        if (above == NONE)
            return;
        arc = s->network.arcs[arc_above].sister;
        parent = v;
        v = above;
    }
}

/* Moves the excess of a former root towards its new one. */
static void push(search *s, uint32_t v)
{
    double amount = s->excess[v];
    s->excess[v] = 0;
    for (uint32_t parent; (parent = s->nodes[v].parent) != NONE; v = parent, s->steps++) {
        uint32_t a = s->nodes[v].arc;
        double capacity = fl_network_capacity(&s->network, a), flow = s->network.arcs[a].flow;
        if (flow + amount <= capacity) {
            fl_network_set_flow(&s->network, a, flow + amount);
            continue;
        }
        fl_network_set_flow(&s->network, a, capacity);
        s->excess[v] = amount - (capacity - flow);
        amount = capacity - flow;
        detach(s->nodes, v);
        add_strong_root(s, v);
        if (amount == 0)
            return;
    }
    bool was_strong = s->label[v] > 0 || s->excess[v] > s->negligible;
    s->excess[v] += amount;
    if (!was_strong && s->excess[v] > s->negligible)
        add_strong_root(s, v);
}

/* Looks through the vertices that have the root's label for an arc with room to the label below,
 * and merges there. Each that has none rises by 1, after its children. */
static void advance(search *s, uint32_t root)
{
    const fl_network *network = &s->network;
    fl_forest_node *nodes = s->nodes;
    uint32_t label = s->label[root];
    if (label == s->top)
        s->buckets[++s->top] = (fl_label_bucket){.roots = NONE};
    for (uint32_t v = root;;) {
        uint32_t end = network->first[v + 1];
        s->steps += 1 + (end - nodes[v].cursor) / 4;
        for (uint32_t a = label > 0 ? nodes[v].cursor : end; a < end; a++) {
            const fl_arc *arc = &network->arcs[a];
            if ((s->label[arc->head] == label - 1) &
                (arc->flow < fl_network_capacity(network, a))) {
                nodes[v].cursor = a;
                merge(s, v, a);
                push(s, root);
                return;
            }
        }
        nodes[v].cursor = end;
        if (nodes[v].child != NONE && s->label[nodes[v].child] == label) {
            v = nodes[v].child;
            continue;
        }
        s->label[v]++;
        s->buckets[label].count--;
        s->buckets[label + 1].count++;
        nodes[v].cursor = network->first[v];
        if (v == root) {
            add_strong_root(s, v);
            return;
        }
        v = go_up(nodes, v);
    }
}

/* Takes a whole tree out of the search. */
static void lift(search *s, uint32_t root)
{
    fl_forest_node *nodes = s->nodes;
    for (uint32_t v = root;; v = go_up(nodes, v), s->steps++) {
        while (nodes[v].child != NONE && s->label[nodes[v].child] != LIFTED)
            v = nodes[v].child;
        s->buckets[s->label[v]].count--;
        s->label[v] = LIFTED;
        if (v == root)
            return;
    }
}

fl_status fl_pseudoflow_cut(const fl_pseudoflow *flow, size_t count, const uint32_t *vertices,
                            double negligible, fl_label_bucket *buckets, fl_pace *pace)
{
    enum { STEP_NANOSECONDS = 10 };
    search s = {.network = *flow->network,
                .excess = flow->excess,
                .label = flow->label,
                .nodes = flow->nodes,
                .buckets = buckets,
                .negligible = negligible};
    buckets[0] = (fl_label_bucket){(uint32_t)count, NONE};
    FL_TRY(build_forest(&s, count, vertices, pace));
    for (;; s.steps = 0) {
        while (s.highest > 0 && buckets[s.highest].roots == NONE)
            s.highest--;
        /* Strong trees leave label 0 first, so that it marks the way to a deficit. */
        uint32_t label = buckets[0].roots != NONE ? 0 : s.highest, root = buckets[label].roots;
        if (root == NONE)
            break;
        buckets[label].roots = s.nodes[root].next;
        if (label > 0 && buckets[label - 1].count == 0)
            lift(&s, root);
        else
            advance(&s, root);
        if (fl_pace_should_stop(pace, STEP_NANOSECONDS * s.steps))
            return FL_ESTOPPED;
    }
    for (size_t k = 0; k < count; k++)
        s.label[vertices[k]] = s.label[vertices[k]] == LIFTED;
    return FL_OK;
}
