// SPDX-License-Identifier: MIT OR GPL-2.0
/*
 * A model of x86 counter hardware, for Linux's own drivers to run on. It answers CPUID, RDMSR,
 * WRMSR and RDPMC through the paravirtualisation hooks, and passes what it does not know on to the
 * emulator. See README.md.
 */
#include <linux/hardirq.h>
#include <linux/hrtimer.h>
#include <linux/irq_work.h>
#include <linux/kdebug.h>
#include <linux/math64.h>
#include <linux/proc_fs.h>
#include <linux/seq_file.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include <asm/apic.h>
#include <asm/io.h>
#include <asm/irq_regs.h>
#include <asm/traps.h>

#include "perf_event.h"

#define USER_PERCENT 75
#define COUNTER_MASK GENMASK_ULL(47, 0)
#define GENERAL 8
#define FIXED 4
#define FIRST_FIXED 32 /* as in the global control register */
#define SLOTS (FIRST_FIXED + 3)
#define METRICS 8
#define SOCKETS 4
#define BOX_COUNTERS 32

/* Bits of an event select register */
#define SELECT_USER BIT_ULL(16)
#define SELECT_KERNEL BIT_ULL(17)
#define SELECT_INTERRUPT BIT_ULL(20)
#define SELECT_ENABLE BIT_ULL(22)
#define SELECT_MODES (SELECT_USER | SELECT_KERNEL)
#define SELECT_HOST_GUEST GENMASK_ULL(41, 40)
#define SELECT_L3_FILTERS GENMASK_ULL(63, 42)
#define SELECT_UMC_ENABLE BIT_ULL(31)

enum unit {
    CORE,
    L3,
    DF,
    UMC,
    UNITS
};

static const struct {
    const char *name;
    u32 first_msr; /* of AMD's alternating select and count registers */
    u32 counters;
    u64 enable, not_config;
} units[UNITS] = {
    [CORE] = {"cpu", 0xc0010200, 6, SELECT_ENABLE,
              SELECT_MODES | SELECT_INTERRUPT | SELECT_HOST_GUEST},
    [L3] = {"amd_l3", 0xc0010230, 6, SELECT_ENABLE, SELECT_L3_FILTERS},
    [DF] = {"amd_df", 0xc0010240, 16, SELECT_ENABLE, 0},
    [UMC] = {"amd_umc", 0xc0010800, BOX_COUNTERS, SELECT_UMC_ENABLE, 0},
};

/* A value that grows by `rate` a second from `base`, which it had at the time stamp `since`. */
struct tally {
    u64 base, rate, since;
};

struct counter {
    struct tally tally;
    u64 select;
    u64 rate; /* while the global control lets it count */
    int cpu;  /* that programmed it */
};

struct core {
    struct counter counter[FIRST_FIXED + FIXED];
    struct counter metric[METRICS]; /* the slots behind each byte of PERF_METRICS */
    u64 fixed_control, global_control, status;
    bool interrupt_due;
    u64 alarm; /* the time stamp that `timer` is set for, or 0 */
    struct irq_work set_timer;
    struct hrtimer timer;
};

static struct core cores[NR_CPUS];
static struct counter boxes[UNITS][SOCKETS][BOX_COUNTERS];
static u64 tsc_hz;
static bool booted;

/* What the machine's description and /proc/simpmu have said. Each `cpus` has a bit for each CPU. */
static struct leaf {
    u32 number, bits[4];
    unsigned long cpus;
} leaves[32];
static struct rule {
    enum unit unit;
    u64 config, rate;
    unsigned long cpus;
} rules[512];
static struct plain_msr {
    u32 number;
    u64 mask;
    unsigned long cpus;
    struct tally tally[NR_CPUS];
} msrs[96];
static int leaf_count, rule_count, msr_count;
static struct pause {
    u32 msr;
    unsigned long cpus;
    u64 period, reads, ticks;
} pause;

/* What reading /proc/simpmu shows */
static struct event_seen {
    enum unit unit;
    u64 select, counters;
    unsigned long cpus;
} events_seen[1024];
static struct msr_seen {
    u32 number;
    u64 reads, writes;
} msrs_seen[256];
static int events_seen_count, msrs_seen_count;

static arch_spinlock_t model_lock = __ARCH_SPIN_LOCK_UNLOCKED;

/*
 * The model's time stands still while it is locked. So all lines of one write take effect at the
 * same instant, and rates that rise together keep their ratios.
 */
static u64 locked_tsc;

static unsigned long lock(void)
{
    unsigned long flags;

    raw_local_irq_save(flags);
    arch_spin_lock(&model_lock);
    locked_tsc = rdtsc();
    return flags;
}

static void unlock(unsigned long flags)
{
    arch_spin_unlock(&model_lock);
    raw_local_irq_restore(flags);
}

/* Counting */

/* Brings the tally up to now. Both ends are rounded from time 0, so that short stretches lose no
 * fractions. */
static u64 settle(struct tally *tally)
{
    if (tally->rate)
        tally->base += mul_u64_u64_div_u64(locked_tsc, tally->rate, tsc_hz) -
                       mul_u64_u64_div_u64(tally->since, tally->rate, tsc_hz);
    tally->since = locked_tsc;
    return tally->base;
}

static void set_value(struct tally *tally, u64 value)
{
    tally->base = value;
    tally->since = locked_tsc;
}

static void set_rate(struct tally *tally, u64 rate)
{
    settle(tally);
    tally->rate = rate;
}

static u64 config_of(enum unit unit, u64 select)
{
    return select & ~(units[unit].enable | units[unit].not_config);
}

/* The part of `amount` that a counter with this select register sees. */
static u64 share(enum unit unit, u64 select, u64 amount)
{
    if (!(select & units[unit].enable))
        return 0;
    if (unit != CORE || (select & SELECT_MODES) == SELECT_MODES)
        return amount;
    if (select & SELECT_USER)
        return amount * USER_PERCENT / 100;
    return select & SELECT_KERNEL ? amount * (100 - USER_PERCENT) / 100 : 0;
}

static u64 rate_of(enum unit unit, u64 select, int cpu)
{
    u64 config = config_of(unit, select);

    if (!(select & units[unit].enable))
        return 0;
    for (int i = rule_count - 1; i >= 0; i--)
        if (rules[i].config == config && rules[i].unit == unit && test_bit(cpu, &rules[i].cpus))
            return share(unit, select, rules[i].rate);
    return share(unit, select, 1000 * (1 + (config & 0xffff)));
}

static void note_event(enum unit unit, u64 select, int index, int cpu)
{
    struct event_seen *seen = events_seen, *end = events_seen + events_seen_count;

    if (!(select & units[unit].enable))
        return;
    while (seen < end && (seen->select != select || seen->unit != unit))
        seen++;
    if (seen == events_seen + ARRAY_SIZE(events_seen))
        return;
    if (seen == end)
        events_seen[events_seen_count++] = (struct event_seen){.unit = unit, .select = select};
    seen->counters |= BIT_ULL(index);
    __set_bit(cpu, &seen->cpus);
}

/* The core PMU */

#define CORE_COUNTERS \
    (GENMASK_ULL(GENERAL - 1, 0) | GENMASK_ULL(FIRST_FIXED + FIXED - 1, FIRST_FIXED))
#define EACH_BIT(i, mask) \
    for (u64 rest = (mask), i; rest && (i = __ffs64(rest), true); rest &= rest - 1)

static u64 core_count(struct core *core, int index)
{
    struct counter *counter = &core->counter[index];

    if (settle(&counter->tally) > COUNTER_MASK) {
        counter->tally.base &= COUNTER_MASK;
        core->status |= BIT_ULL(index);
        core->interrupt_due |= !!(counter->select & SELECT_INTERRUPT);
    }
    return counter->tally.base;
}

/* Makes sure that the timer fires by the counter's next overflow. Timers cannot be set from here.
 */
static void watch_overflow(struct core *core, int index)
{
    struct counter *counter = &core->counter[index];
    u64 left, due;

    if (!booted || !counter->tally.rate || !(counter->select & SELECT_INTERRUPT))
        return;
    left = COUNTER_MASK + 1 - core_count(core, index);
    if (core->interrupt_due)
        left = 0;
    if (left / counter->tally.rate > 3600)
        return;
    due = locked_tsc + mul_u64_u64_div_u64(left, tsc_hz, counter->tally.rate);
    if (core->alarm && core->alarm <= due)
        return;
    core->alarm = due;
    if (core == &cores[raw_smp_processor_id()])
        irq_work_queue(&core->set_timer);
    else if (cpu_online(core - cores))
        irq_work_queue_on(&core->set_timer, core - cores);
}

static void apply_global_control(struct core *core, int index)
{
    bool on = core->global_control & BIT_ULL(index);

    set_rate(&core->counter[index].tally, on ? core->counter[index].rate : 0);
    if (index == SLOTS)
        for (int i = 0; i < METRICS; i++)
            set_rate(&core->metric[i].tally, on ? core->metric[i].rate : 0);
    watch_overflow(core, index);
}

static void core_select(struct core *core, int index, u64 select)
{
    int cpu = core - cores;

    core->counter[index].select = select;
    core->counter[index].rate = rate_of(CORE, select, cpu);
    if (index == SLOTS) /* the metrics go by Linux's codes for them, 0x8000 to 0x8700 */
        for (int i = 0; i < METRICS; i++)
            core->metric[i].rate = rate_of(CORE, (select & ~0xffffULL) | (0x80 + i) << 8, cpu);
    apply_global_control(core, index);
    note_event(CORE, select, index, cpu);
}

static void core_set_count(struct core *core, int index, u64 value)
{
    set_value(&core->counter[index].tally, value & COUNTER_MASK);
    watch_overflow(core, index);
}

/* Turns the four bits of each fixed counter into the select register of the same event. */
static void write_fixed_control(struct core *core, u64 value)
{
    static const u64 config[FIXED] = {0xc0, 0x3c, 0x300, 0x400};

    for (int i = 0; i < FIXED; i++) {
        u64 bits = value >> 4 * i & 0xf;

        if (bits != (core->fixed_control >> 4 * i & 0xf))
            core_select(core, FIRST_FIXED + i,
                        config[i] | (bits & 1 ? SELECT_KERNEL : 0) | (bits & 2 ? SELECT_USER : 0) |
                            (bits & 3 ? SELECT_ENABLE : 0) |
                            (bits & 4 ? ARCH_PERFMON_EVENTSEL_ANY : 0) |
                            (bits & 8 ? SELECT_INTERRUPT : 0));
    }
    core->fixed_control = value;
}

static void write_global_control(struct core *core, u64 value)
{
    u64 changed = (core->global_control ^ value) & CORE_COUNTERS;

    core->global_control = value;
    EACH_BIT(i, changed)
        if (core->counter[i].rate)
            apply_global_control(core, i);
}

static u64 read_status(struct core *core)
{
    EACH_BIT(i, CORE_COUNTERS)
        core_count(core, i);
    return core->status;
}

/* Each byte is a metric's share of the slots, in 255ths. */
static u64 read_metrics(struct core *core)
{
    u64 slots = core_count(core, SLOTS), value = 0;

    for (int i = 0; slots && i < METRICS; i++)
        value |= min((settle(&core->metric[i].tally) * 255 + slots / 2) / slots, 255ULL) << 8 * i;
    return value;
}

static void write_metrics(struct core *core, u64 value)
{
    u64 slots = core_count(core, SLOTS);

    for (int i = 0; i < METRICS; i++)
        set_value(&core->metric[i].tally, slots * (value >> 8 * i & 0xff) / 255);
}

static void set_timer(struct irq_work *work)
{
    struct core *core = container_of(work, struct core, set_timer);
    s64 ticks = max_t(s64, READ_ONCE(core->alarm) - rdtsc(), 0);

    hrtimer_start(&core->timer, mul_u64_u64_div_u64(ticks, NSEC_PER_SEC, tsc_hz) + 1,
                  HRTIMER_MODE_REL_PINNED_HARD);
}

/* Calls the driver's overflow handler as the NMI would, on the code that the timer interrupted. */
static enum hrtimer_restart raise_overflow(struct hrtimer *timer)
{
    struct core *core = container_of(timer, struct core, timer);
    unsigned long flags = lock();
    bool here = core == &cores[smp_processor_id()]; /* the timer of an offline CPU moves */
    bool due;

    read_status(core);
    due = core->interrupt_due;
    core->interrupt_due = false;
    core->alarm = 0;
    unlock(flags);
    if (!here)
        return HRTIMER_NORESTART;
    if (due && get_irq_regs()) {
        nmi_enter();
        x86_pmu.handle_irq(get_irq_regs());
        nmi_exit();
    }
    flags = lock();
    EACH_BIT(i, CORE_COUNTERS)
        watch_overflow(core, i);
    unlock(flags);
    return HRTIMER_NORESTART;
}

/* AMD's L3, data-fabric and memory-controller counters: one set in each socket */

static struct counter *box_counter(enum unit unit, int index)
{
    return &boxes[unit][topology_physical_package_id(raw_smp_processor_id()) % SOCKETS][index];
}

static void box_select(enum unit unit, int index, u64 select)
{
    struct counter *counter = box_counter(unit, index);

    counter->select = select;
    counter->cpu = raw_smp_processor_id();
    set_rate(&counter->tally, rate_of(unit, select, counter->cpu));
    note_event(unit, select, index, counter->cpu);
}

/* Registers. Each of these functions reads or writes *value, and returns whether the register is
 * its own. */

static bool access_amd_counter(struct core *core, u32 msr, u64 *value, bool write)
{
    for (enum unit unit = CORE; unit < UNITS; unit++) {
        u32 index = (msr - units[unit].first_msr) / 2;
        bool is_count = msr & 1;
        struct counter *counter;

        if (index >= units[unit].counters)
            continue;
        counter = unit == CORE ? &core->counter[index] : box_counter(unit, index);
        if (!write && is_count)
            *value =
                unit == CORE ? core_count(core, index) : settle(&counter->tally) & COUNTER_MASK;
        else if (!write)
            *value = counter->select;
        else if (unit == CORE && is_count)
            core_set_count(core, index, *value);
        else if (unit == CORE)
            core_select(core, index, *value);
        else if (is_count)
            set_value(&counter->tally, *value & COUNTER_MASK);
        else
            box_select(unit, index, *value);
        return true;
    }
    return false;
}

static bool access_intel_counter(struct core *core, u32 msr, u64 *value, bool write)
{
    int index;

    switch (msr) {
    case MSR_ARCH_PERFMON_EVENTSEL0 ... MSR_ARCH_PERFMON_EVENTSEL0 + GENERAL - 1:
        index = msr - MSR_ARCH_PERFMON_EVENTSEL0;
        if (write)
            core_select(core, index, *value);
        *value = core->counter[index].select;
        return true;
    case MSR_IA32_PERFCTR0 ... MSR_IA32_PERFCTR0 + GENERAL - 1:
        index = msr - MSR_IA32_PERFCTR0;
        *value = (s32)*value; /* the old alias takes 32 bits and extends their sign */
        break;
    case MSR_IA32_PMC0 ... MSR_IA32_PMC0 + GENERAL - 1:
        index = msr - MSR_IA32_PMC0;
        break;
    case MSR_CORE_PERF_FIXED_CTR0 ... MSR_CORE_PERF_FIXED_CTR0 + FIXED - 1:
        index = FIRST_FIXED + msr - MSR_CORE_PERF_FIXED_CTR0;
        break;
    default:
        return false;
    }
    if (write)
        core_set_count(core, index, *value);
    *value = core_count(core, index);
    return true;
}

static bool access_control(struct core *core, u32 msr, u64 *value, bool write)
{
    switch (msr) {
    case MSR_CORE_PERF_FIXED_CTR_CTRL:
        if (write)
            write_fixed_control(core, *value);
        *value = core->fixed_control;
        return true;
    case MSR_CORE_PERF_GLOBAL_CTRL:
    case MSR_AMD64_PERF_CNTR_GLOBAL_CTL:
        if (write)
            write_global_control(core, *value);
        *value = core->global_control;
        return true;
    case MSR_CORE_PERF_GLOBAL_STATUS:
    case MSR_AMD64_PERF_CNTR_GLOBAL_STATUS:
        *value = read_status(core);
        return true;
    case MSR_CORE_PERF_GLOBAL_OVF_CTRL:
    case MSR_AMD64_PERF_CNTR_GLOBAL_STATUS_CLR:
        if (write)
            core->status &= ~*value;
        *value = 0;
        return true;
    case MSR_PERF_METRICS:
        if (write)
            write_metrics(core, *value);
        else
            *value = read_metrics(core);
        return true;
    }
    return false;
}

static struct plain_msr *find_msr(u32 number)
{
    for (int i = 0; i < msr_count; i++)
        if (msrs[i].number == number)
            return &msrs[i];
    return NULL;
}

static bool access_plain(int cpu, u32 number, u64 *value, bool write)
{
    struct plain_msr *msr = find_msr(number);

    if (!msr || !test_bit(cpu, &msr->cpus))
        return false;
    if (write)
        set_value(&msr->tally[cpu], *value);
    *value = settle(&msr->tally[cpu]) & msr->mask;
    return true;
}

static void note_msr(u32 number, bool write)
{
    struct msr_seen *seen = msrs_seen, *end = msrs_seen + msrs_seen_count;

    while (seen < end && seen->number != number)
        seen++;
    if (seen == msrs_seen + ARRAY_SIZE(msrs_seen))
        return;
    if (seen == end)
        msrs_seen[msrs_seen_count++] = (struct msr_seen){.number = number};
    seen->writes += write;
    seen->reads += !write;
}

/* Counters go on meanwhile, as they do in an SMI. */
static void pause_before_read(u32 msr)
{
    u64 end = rdtsc() + pause.ticks;

    if (pause.period && msr == pause.msr && test_bit(raw_smp_processor_id(), &pause.cpus) &&
        ++pause.reads % pause.period == 0)
        while (rdtsc() < end)
            barrier();
}

/* `checked` marks the accesses that may fail, which include all those of /dev/cpu/N/msr. */
static bool access_msr(u32 msr, u64 *value, bool write, bool checked)
{
    unsigned long flags;
    struct core *core;
    bool known;

    if (msr >= MSR_FS_BASE && msr <= MSR_KERNEL_GS_BASE) /* per-CPU data may not be usable */
        return false;
    if (!write)
        pause_before_read(msr);
    flags = lock();
    core = &cores[raw_smp_processor_id()];
    if (checked && system_state == SYSTEM_RUNNING)
        note_msr(msr, write);
    known = access_control(core, msr, value, write) ||
            access_intel_counter(core, msr, value, write) ||
            access_amd_counter(core, msr, value, write) ||
            access_plain(core - cores, msr, value, write);
    unlock(flags);
    return known;
}

/* The hooks */

static u64 model_read_msr(unsigned int msr)
{
    u64 value = 0;

    return access_msr(msr, &value, false, false) ? value : native_read_msr(msr);
}

/* QEMU reads 0 from a register that it lacks, where hardware faults. */
static u64 model_read_msr_safe(unsigned int msr, int *error)
{
    u64 value = 0;

    *error = 0;
    if (access_msr(msr, &value, false, true))
        return value;
    value = native_read_msr_safe(msr, error);
    if (!value)
        *error = -EIO;
    return value;
}

static void model_write_msr(unsigned int msr, u32 low, u32 high)
{
    u64 value = (u64)high << 32 | low;

    if (!access_msr(msr, &value, true, false))
        native_write_msr(msr, low, high);
}

static int model_write_msr_safe(unsigned int msr, u32 low, u32 high)
{
    u64 value = (u64)high << 32 | low;

    return access_msr(msr, &value, true, true) ? 0 : native_write_msr_safe(msr, low, high);
}

static u32 msr_of_pmc(u32 pmc)
{
    if (boot_cpu_data.x86_vendor == X86_VENDOR_INTEL) {
        if (pmc & INTEL_PMC_FIXED_RDPMC_METRICS)
            return MSR_PERF_METRICS;
        if (pmc & INTEL_PMC_FIXED_RDPMC_BASE)
            return MSR_CORE_PERF_FIXED_CTR0 + pmc % FIXED;
        return MSR_IA32_PMC0 + pmc % GENERAL;
    }
    switch (pmc) {
    case 0 ... 5:
        return units[CORE].first_msr + 2 * pmc + 1;
    case 6 ... 9:
        return units[DF].first_msr + 2 * (pmc - 6) + 1;
    case 10 ... 15:
        return units[L3].first_msr + 2 * (pmc - 10) + 1;
    default:
        return units[DF].first_msr + 2 * (pmc - 12) + 1;
    }
}

static u64 model_read_pmc(int pmc)
{
    u64 value = 0;

    access_msr(msr_of_pmc(pmc), &value, false, false);
    return value;
}

static void model_cpuid(u32 *eax, u32 *ebx, u32 *ecx, u32 *edx)
{
    u32 number = *eax, subleaf = *ecx;

    native_cpuid(eax, ebx, ecx, edx);
    if (number == 7 && subleaf)
        return;
    for (struct leaf *leaf = leaves; leaf < leaves + leaf_count; leaf++) {
        if (leaf->number != number || !test_bit(raw_smp_processor_id(), &leaf->cpus))
            continue;
        *eax |= leaf->bits[0];
        *ebx |= leaf->bits[1];
        *ecx |= leaf->bits[2];
        *edx |= leaf->bits[3];
    }
}

/* In user space QEMU takes RDPMC for an invalid opcode, and the script turns CPUID into one: 0f 04.
 */
static int emulate_opcode(struct notifier_block *block, unsigned long reason, void *data)
{
    struct die_args *trap = data;
    struct pt_regs *regs = trap->regs;
    u16 opcode;

    if (reason != DIE_TRAP || trap->trapnr != X86_TRAP_UD || !user_mode(regs) ||
        copy_from_user_nofault(&opcode, (void __user *)regs->ip, sizeof opcode))
        return NOTIFY_DONE;
    if (opcode == 0x040f) {
        u32 eax = regs->ax, ebx, ecx = regs->cx, edx;

        model_cpuid(&eax, &ebx, &ecx, &edx);
        regs->ax = eax;
        regs->bx = ebx;
        regs->cx = ecx;
        regs->dx = edx;
    } else if (opcode == 0x330f) {
        u64 value = model_read_pmc(regs->cx);

        regs->ax = lower_32_bits(value);
        regs->dx = upper_32_bits(value);
    } else {
        return NOTIFY_DONE;
    }
    regs->ip += sizeof opcode;
    return NOTIFY_STOP;
}

/* The lines of a machine's description and of /proc/simpmu */

struct line {
    char *word[8];
    int words;
    bool bad;
};

static u64 number_at(struct line *line, int position)
{
    u64 value = 0;

    line->bad |= !!kstrtou64(line->word[position], 0, &value);
    return value;
}

static unsigned long cpus_at(struct line *line, int position)
{
    unsigned long cpus = 0;

    line->bad |= !!bitmap_parselist(line->word[position], &cpus, NR_CPUS);
    return cpus;
}

static struct rule rule_of(struct line *line)
{
    struct rule rule = {
        .config = number_at(line, 2), .cpus = cpus_at(line, 3), .rate = number_at(line, 4)};

    while (rule.unit < UNITS && !str_has_prefix(line->word[1], units[rule.unit].name))
        rule.unit++;
    line->bad |= rule.unit == UNITS;
    return rule;
}

/* Drops the rules that `newer` overrides, so that a test may set a rate any number of times. */
static void drop_overridden(const struct rule *newer)
{
    int kept = 0;

    for (struct rule *rule = rules; rule < rules + rule_count; rule++)
        if (rule->unit != newer->unit || rule->config != newer->config || rule->cpus & ~newer->cpus)
            rules[kept++] = *rule;
    rule_count = kept;
}

static void obey_rate(struct line *line)
{
    struct rule rule = rule_of(line);

    line->bad |= rule_count == ARRAY_SIZE(rules);
    if (line->bad)
        return;
    drop_overridden(&rule);
    rules[rule_count++] = rule;
    EACH_BIT(cpu, rule.unit == CORE ? rule.cpus : 0)
        EACH_BIT(i, CORE_COUNTERS)
            if (cores[cpu].counter[i].select & SELECT_ENABLE)
                core_select(&cores[cpu], i, cores[cpu].counter[i].select);
    for (int i = 0; rule.unit != CORE && i < SOCKETS * BOX_COUNTERS; i++) {
        struct counter *counter = &boxes[rule.unit][i / BOX_COUNTERS][i % BOX_COUNTERS];

        set_rate(&counter->tally, rate_of(rule.unit, counter->select, counter->cpu));
    }
}

static void add_to(struct counter *counter, const struct rule *rule)
{
    if (config_of(rule->unit, counter->select) == rule->config)
        counter->tally.base += share(rule->unit, counter->select, rule->rate);
}

static void obey_add(struct line *line)
{
    struct rule rule = rule_of(line);

    if (line->bad)
        return;
    EACH_BIT(cpu, rule.unit == CORE ? rule.cpus : 0)
        EACH_BIT(i, CORE_COUNTERS)
            add_to(&cores[cpu].counter[i], &rule);
    for (int i = 0; rule.unit != CORE && i < SOCKETS * BOX_COUNTERS; i++) {
        struct counter *counter = &boxes[rule.unit][i / BOX_COUNTERS][i % BOX_COUNTERS];

        if (test_bit(counter->cpu, &rule.cpus))
            add_to(counter, &rule);
    }
}

static void obey_msr(struct line *line)
{
    u64 number = number_at(line, 1), value = number_at(line, 3), rate = number_at(line, 4),
        bits = number_at(line, 5);
    unsigned long cpus = cpus_at(line, 2);
    struct plain_msr *msr = find_msr(number);

    line->bad |= bits < 1 || bits > 64 || (!msr && msr_count == ARRAY_SIZE(msrs));
    if (line->bad)
        return;
    if (!msr)
        msr = &msrs[msr_count++];
    msr->number = number;
    msr->mask = GENMASK_ULL(bits - 1, 0);
    msr->cpus |= cpus;
    EACH_BIT(cpu, cpus)
        msr->tally[cpu] = (struct tally){.base = value, .rate = rate, .since = locked_tsc};
}

static void obey_cpuid(struct line *line)
{
    struct leaf leaf = {.number = number_at(line, 1), .cpus = cpus_at(line, 2)};

    for (int i = 0; i < 4; i++)
        leaf.bits[i] = number_at(line, 3 + i);
    line->bad |= leaf_count == ARRAY_SIZE(leaves);
    if (!line->bad)
        leaves[leaf_count++] = leaf;
}

static void obey_pause(struct line *line)
{
    pause = (struct pause){.msr = number_at(line, 1),
                           .cpus = cpus_at(line, 2),
                           .period = number_at(line, 3),
                           .ticks = number_at(line, 4) * tsc_hz / USEC_PER_SEC};
}

static void obey_tsc(struct line *line)
{
    line->bad |= booted;
    if (!line->bad)
        tsc_hz = number_at(line, 1);
}

static void obey_forget(struct line *line)
{
    events_seen_count = msrs_seen_count = 0;
}

static bool obey_line(char *text)
{
    static const struct {
        const char *name;
        int words;
        void (*obey)(struct line *line);
    } commands[] = {
        {"rate", 5, obey_rate},   {"add", 5, obey_add}, {"msr", 6, obey_msr},
        {"cpuid", 7, obey_cpuid}, {"tsc", 2, obey_tsc}, {"forget", 1, obey_forget},
        {"pause", 5, obey_pause},
    };
    struct line line = {};
    char *word;

    while ((word = strsep(&text, " \t")) && *word != '#' && line.words < ARRAY_SIZE(line.word))
        if (*word)
            line.word[line.words++] = word;
    if (!line.words)
        return true;
    for (int i = 0; i < ARRAY_SIZE(commands); i++) {
        if (line.words == commands[i].words && !strcmp(line.word[0], commands[i].name)) {
            commands[i].obey(&line);
            return !line.bad;
        }
    }
    return false;
}

/* Returns the number of the first line that it cannot follow, or 0. */
static int obey(char *text)
{
    unsigned long flags = lock();
    int number = 1;
    char *line;

    while ((line = strsep(&text, "\n")) && obey_line(line))
        number++;
    unlock(flags);
    return line ? number : 0;
}

static int proc_show(struct seq_file *file, void *unused)
{
    for (struct event_seen *seen = events_seen; seen < events_seen + events_seen_count; seen++)
        seq_printf(file,
                   "event %s config=%#llx modes=%s%s select=%#llx counters=%64pbl cpus=%64pbl\n",
                   units[seen->unit].name, config_of(seen->unit, seen->select),
                   seen->unit != CORE || seen->select & SELECT_USER ? "u" : "",
                   seen->unit != CORE || seen->select & SELECT_KERNEL ? "k" : "", seen->select,
                   &seen->counters, &seen->cpus);
    for (struct msr_seen *seen = msrs_seen; seen < msrs_seen + msrs_seen_count; seen++)
        seq_printf(file, "msr %#x reads=%llu writes=%llu\n", seen->number, seen->reads,
                   seen->writes);
    return 0;
}

static int proc_open_file(struct inode *inode, struct file *file)
{
    return single_open(file, proc_show, NULL);
}

static ssize_t proc_write_file(struct file *file, const char __user *buffer, size_t size,
                               loff_t *offset)
{
    char *text = memdup_user_nul(buffer, size);
    int bad_line;

    if (IS_ERR(text))
        return PTR_ERR(text);
    bad_line = obey(text);
    kfree(text);
    return bad_line ? -EINVAL : size;
}

/* Starting */

/* The description comes as a file of QEMU's fw_cfg device, which can be read before anything else
 * works. */
static void __init read_description(char *text, size_t room)
{
    enum {
        SELECTOR_PORT = 0x510,
        DATA_PORT = 0x511,
        DIRECTORY = 0x19
    };
    struct {
        __be32 size;
        __be16 selector, reserved;
        char name[56];
    } entry;
    __be32 entries;

    outw(DIRECTORY, SELECTOR_PORT);
    insb(DATA_PORT, &entries, sizeof entries);
    for (u32 i = 0; i < be32_to_cpu(entries); i++) {
        insb(DATA_PORT, &entry, sizeof entry);
        if (!strcmp(entry.name, "opt/silicon") && be32_to_cpu(entry.size) < room) {
            outw(be16_to_cpu(entry.selector), SELECTOR_PORT);
            insb(DATA_PORT, text, be32_to_cpu(entry.size));
            return;
        }
    }
}

static unsigned long model_tsc_khz(void)
{
    return tsc_hz / 1000;
}

static int bad_description_line __initdata;

/* Called first in setup_arch(), before Linux looks at the CPU. */
void __init silicon_install(void);
void __init silicon_install(void)
{
    static char description[32768] __initdata;

    read_description(description, sizeof description);
    bad_description_line = obey(description);
    if (!tsc_hz)
        return;
    for (int cpu = 0; cpu < NR_CPUS; cpu++)
        cores[cpu].global_control = GENMASK_ULL(GENERAL - 1, 0);

    /* Under -icount the TSC and the APIC timer tick together, so the guest's second can be any
     * number of ticks. */
    x86_platform.calibrate_tsc = model_tsc_khz;
    x86_platform.calibrate_cpu = model_tsc_khz;
    lapic_timer_period = tsc_hz / HZ;
    setup_force_cpu_cap(X86_FEATURE_TSC_KNOWN_FREQ);
    setup_force_cpu_cap(X86_FEATURE_TSC_RELIABLE);

    pv_ops.cpu.cpuid = model_cpuid;
    pv_ops.cpu.read_msr = model_read_msr;
    pv_ops.cpu.read_msr_safe = model_read_msr_safe;
    pv_ops.cpu.write_msr = model_write_msr;
    pv_ops.cpu.write_msr_safe = model_write_msr_safe;
    pv_ops.cpu.read_pmc = model_read_pmc;
}

static int __init silicon_start(void)
{
    static struct notifier_block opcodes = {.notifier_call = emulate_opcode};
    static const struct proc_ops file = {.proc_open = proc_open_file,
                                         .proc_read = seq_read,
                                         .proc_lseek = seq_lseek,
                                         .proc_write = proc_write_file,
                                         .proc_release = single_release};

    if (bad_description_line)
        panic("silicon: cannot follow line %d of the machine's description", bad_description_line);
    if (!tsc_hz)
        panic("silicon: the machine's description has no tsc line");
    for (struct core *core = cores; core < cores + NR_CPUS; core++) {
        core->set_timer = IRQ_WORK_INIT_HARD(set_timer);
        hrtimer_init(&core->timer, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED_HARD);
        core->timer.function = raise_overflow;
    }
    booted = true;
    register_die_notifier(&opcodes);
    return proc_create("simpmu", 0666, NULL, &file) ? 0 : -ENOMEM;
}
early_initcall(silicon_start);
