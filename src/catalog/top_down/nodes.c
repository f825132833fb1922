/*
 * Where a share is a sum of counts over the slots, the CPUs' tables define that sum, and the cores
 * of a hybrid pool it. Only products need an alternative of first() here.
 */
#include "nodes.h"

#include "percore/catalog/top_down/nodes.h"

/* Up to Skylake, a thread has half of its core's slots for as long as its sibling runs. */
#define SLOTS \
    "first(TMA_SLOTS,TMA_CORE_SLOTS*(1+share(100*SMT_ALONE_TICKS/SMT_ACTIVE_TICKS)/100)/2)"
#define RETIRING "first(TMA_RETIRING,TMA_USED_SLOTS*TMA_OPS_RETIRED/TMA_OPS_ISSUED)/" SLOTS
#define BAD_SPECULATION                                            \
    "first(TMA_BAD_SPECULATION,TMA_USED_SLOTS*(1-TMA_OPS_RETIRED/" \
    "TMA_OPS_ISSUED)+TMA_RECOVERY_SLOTS)/" SLOTS
#define BACK_END \
    "first(TMA_BACK_END/TMA_SLOTS,1-(TMA_RETIRING+TMA_BAD_SPECULATION+TMA_FRONT_END)/" SLOTS ")"

/* These are the parts of a parent, for cores that do not count its children's slots. */
#define OF_FLUSHES(event) BAD_SPECULATION "*" event "/(BRANCH_MISSES_RETIRED+MACHINE_CLEARS)"
#define MEMORY_PART \
    "TMA_MEMORY_STALLS/(TMA_BACK_END_STALLS+first(TMA_TWO_PORT_CYCLES*" RETIRING ",0))"
/* Before Golden Cove, L2's other stalls are for want of fill buffers, and count for DRAM. */
#define L2_LOADS "L2_LOAD_HITS*(1+FILL_BUFFER_LOAD_HITS/L1D_LOAD_MISSES)"
#define L2_PART L2_LOADS "/(" L2_LOADS "+FILL_BUFFERS_FULL)"

#define HEAVY                                                                      \
    "first(TMA_HEAVY_OPERATIONS,TMA_MICROCODE_OPS*TMA_OPS_RETIRED/TMA_OPS_ISSUED+" \
    "TMA_RETIRING*TMA_SPLIT_INSTRUCTIONS/TMA_DECODED_OPS)/" SLOTS

/* The thresholds are Intel's for its big cores. */
#define ABOVE(title, percent) "above({" title " [%]}," #percent ")"
#define BOTH(a, b) "if(" a "," b ",0)"
#define IN_FRONT_END(own) BOTH(own, ABOVE("Front end", 15))
#define IN_BAD_SPECULATION(own) BOTH(own, ABOVE("Bad speculation", 15))
#define IN_BACK_END(own) BOTH(own, ABOVE("Back end", 20))
#define IN_MEMORY_BOUND(own) BOTH(own, IN_BACK_END(ABOVE("Memory bound", 20)))

const struct built_in_node built_in_nodes[] = {
    {"Retiring", NULL, "Retiring", RETIRING,
     "if(" ABOVE("Retiring", 70) ",1," ABOVE("Heavy operations", 10) ")", "instructions",
     .meaning = "Slots that did useful work",
     .advice = "the pipeline runs well, so do less work or vectorise it"},
    {"Heavy operations", "Retiring", "Heavy_Operations", HEAVY, ABOVE("Heavy operations", 10),
     "HEAVY_OPERATIONS_RETIRED;instructions",
     .meaning = "Slots of instructions that take several operations, or microcode",
     .advice = "look for divisions, gathers, short string instructions and denormal numbers"},
    {"Light operations", "Retiring", "Light_Operations", "max(0," RETIRING "-" HEAVY ")",
     ABOVE("Light operations", 60), "instructions",
     .meaning = "Slots of instructions that take one operation",
     .advice = "only fewer instructions help, so vectorise or choose a better algorithm"},

    {"Bad speculation", NULL, "Bad_Speculation", BAD_SPECULATION, ABOVE("Bad speculation", 15),
     "BRANCH_MISSES_RETIRED",
     .meaning = "Slots of work that was thrown away, and of recovering from that",
     .advice = "look for branches that depend on the data, with the group BRANCH"},
    {"Branch mispredicts", "Bad speculation", "Branch_Mispredicts",
     "first(TMA_MISPREDICTS/TMA_SLOTS," OF_FLUSHES("BRANCH_MISSES_RETIRED") ")",
     IN_BAD_SPECULATION(ABOVE("Branch mispredicts", 10)), "BRANCH_MISSES_RETIRED",
     .meaning = "Slots lost because a branch went another way than predicted",
     .advice = "sort the data, or replace such branches by conditional moves or tables"},
    {"Machine clears", "Bad speculation", "Machine_Clears",
     "first(max(0,TMA_MACHINE_CLEARS)/TMA_SLOTS," OF_FLUSHES("MACHINE_CLEARS") ")",
     IN_BAD_SPECULATION(ABOVE("Machine clears", 10)), "MACHINE_CLEARS",
     .meaning = "Slots lost because the pipeline restarted for another cause than a branch",
     .advice = "look for cache lines that threads write in turn, and for code that changes itself"},

    {"Front end", NULL, "Frontend_Bound", "TMA_FRONT_END/" SLOTS, ABOVE("Front end", 15),
     "FETCH_STALLS_RETIRED;TMA_FRONT_END;L1I_MISSES",
     .meaning = "Slots for which no operation had been fetched and decoded",
     .advice = "make the hot code smaller and closer together, as with PGO or LTO"},
    {"Fetch latency", "Front end", "Fetch_Latency", "TMA_FETCH_LATENCY/" SLOTS,
     IN_FRONT_END(ABOVE("Fetch latency", 10)), "FETCH_STALLS_RETIRED;TMA_FETCH_LATENCY",
     .meaning =
         "Slots of cycles without any operation, as after a miss of the instruction cache or TLB",
     .advice = "lay out the code with PGO or BOLT, inline less, or put it in huge pages"},
    {"Fetch bandwidth", "Front end", "Fetch_Bandwidth", "max(0,TMA_FETCH_BANDWIDTH)/" SLOTS,
     ABOVE("Fetch bandwidth", 20), "FETCH_GAPS_RETIRED;TMA_FETCH_BANDWIDTH",
     .meaning = "Slots of cycles in which the decoders gave too few operations",
     .advice = "keep hot loops small and aligned, with few taken branches"},

    {"Back end", NULL, "Backend_Bound", BACK_END, ABOVE("Back end", 20), "",
     .meaning = "Slots whose operation had to wait for data or for a busy unit",
     .advice = "look for cache misses with the groups L2, L3 and TLB"},
    {"Memory bound", "Back end", "Memory_Bound",
     "first(TMA_MEMORY_BOUND/TMA_SLOTS," BACK_END "*" MEMORY_PART ")",
     IN_BACK_END(ABOVE("Memory bound", 20)), "L1D_LOAD_MISSES;LLC_MISSES",
     .meaning = "Slots that waited for loads or stores",
     .advice = "use less data, in order, and again while it is cached"},
    {"L1 bound", "Memory bound", "L1_Bound", "max(0,TMA_L1_STALLS)/cycles",
     IN_MEMORY_BOUND(ABOVE("L1 bound", 10)), "L1D_LOAD_HITS",
     .meaning = "Cycles stalled on loads that did not miss the L1 cache",
     .advice = "look for TLB misses, locks, chains of pointers and loads of what was just stored"},
    {"L2 bound", "Memory bound", "L2_Bound",
     "first(" L2_PART "*TMA_L2_STALLS,TMA_L2_STALLS)/cycles", IN_MEMORY_BOUND(ABOVE("L2 bound", 5)),
     "L2_LOAD_HITS", .meaning = "Cycles stalled on loads that the L2 cache served",
     .advice = "work in blocks that fit the L1 cache"},
    {"L3 bound", "Memory bound", "L3_Bound", "TMA_L3_STALLS/cycles",
     IN_MEMORY_BOUND(ABOVE("L3 bound", 5)), "L3_LOAD_HITS",
     .meaning = "Cycles stalled on loads that the L3 cache or another core served",
     .advice = "work in blocks that fit the L2 cache, and look for lines that threads share"},
    {"DRAM bound", "Memory bound", "DRAM_Bound",
     "first(TMA_DRAM_STALLS+(1-" L2_PART ")*TMA_L2_STALLS,TMA_DRAM_STALLS)/cycles",
     IN_MEMORY_BOUND(ABOVE("DRAM bound", 10)), "L3_LOAD_MISSES",
     .meaning = "Cycles stalled on loads that missed every cache",
     .advice = "shrink or prefetch the data, and check the groups MEM and NUMA"},
    {"Store bound", "Memory bound", "Store_Bound", "TMA_STORE_STALLS/cycles",
     IN_MEMORY_BOUND(ABOVE("Store bound", 20)), "STORES",
     .meaning = "Cycles stalled because the store buffer was full",
     .advice = "look for false sharing, and write large outputs with streaming stores"},
    {"Resource bound", "Back end", "Resource_Bound", "max(0,TMA_RESOURCE_BOUND)/TMA_SLOTS",
     IN_BACK_END(ABOVE("Resource bound", 20)), "",
     .meaning = "Slots in which a queue of the core was full, often for want of data",
     .advice = "look for cache misses first, then for long chains of dependent operations"},
    {"Core bound", "Back end", "Core_Bound",
     "first(max(0,TMA_CORE_BOUND)/TMA_SLOTS," BACK_END "*(1-" MEMORY_PART "))",
     IN_BACK_END(ABOVE("Core bound", 10)), "TMA_CORE_BOUND",
     .meaning = "Slots that waited for execution units or for earlier results",
     .advice = "break chains of dependent operations, avoid divisions, or vectorise"},

    {"SMT contention", NULL, "smt_contention", "TMA_SMT_CONTENTION/TMA_SLOTS",
     ABOVE("SMT contention", 20), "TMA_SMT_CONTENTION",
     .meaning = "Slots that the core gave to its other thread",
     .advice = "give the thread a core of its own, if its speed matters more than throughput",
     .is_optional_root = true},
};
const size_t built_in_node_count = COUNT_OF(built_in_nodes);

struct group *top_down_new_group(struct arena *arena)
{
    struct group *const group = group_new(arena, TOP_DOWN_GROUP);

    group->summary = "Top-down analysis: where the pipeline's slots go";
    group->help =
        "In each cycle a core has a few slots in which it can start an operation. Levels 1 and 2\n"
        "are shares of all slots. Most deeper nodes are shares of cycles, so they need not add up\n"
        "to their parent. --level N counts down to level N, and the live view's key 6 shows the\n"
        "tree. Read it from the top, and follow only the nodes that are flagged.";
    return group;
}

struct group_metric built_in_metric(struct arena *arena, const struct built_in_node *built_in,
                                    struct tree_node **node)
{
    struct error error;

    *node = ARENA_NEW(arena, struct tree_node, 1);
    **node = (struct tree_node){
        .parent = built_in->parent ? arena_printf(arena, "%s [%%]", built_in->parent) : NULL,
        .threshold = formula_parse(arena, built_in->threshold, &error),
        .advice = built_in->advice,
        .sample_events = built_in->sample_events,
    };
    return (struct group_metric){
        arena_printf(arena, "%s [%%]", built_in->title),
        .formula =
            formula_parse(arena, arena_printf(arena, "share(100*(%s))", built_in->share), &error),
        .meaning = built_in->meaning, .node = *node};
}

static struct group *nodes_of_any_cpu(struct arena *arena, bool has_only_roots)
{
    struct group *const group = top_down_new_group(arena);
    struct tree_node *node;

    for (const struct built_in_node *it = built_in_nodes; it < built_in_nodes + built_in_node_count;
         it++)
        if (!has_only_roots || (!it->parent && !it->is_optional_root))
            group_append_metric(arena, group, built_in_metric(arena, it, &node),
                                &(struct error){0});
    return group;
}

const struct group *top_down_roots(void)
{
    static struct arena lasting;
    static const struct group *roots;

    return roots = roots ?: nodes_of_any_cpu(&lasting, true);
}

const struct group *catalog_built_in_tree(struct arena *arena, uint32_t level)
{
    return level > 1 ? tree_down_to(arena, nodes_of_any_cpu(arena, false), level)
                     : top_down_roots();
}
