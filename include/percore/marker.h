/*
 * Marks regions of a program, which `percore stat --by region` then measures.
 *
 *     percore_region_begin("solve");
 *     ...
 *     percore_region_end("solve");
 *
 * Build with `pkg-config --cflags --libs percore-marker`. Outside percore the calls do nothing. A
 * region ends in the thread that began it. Regions may nest, overlap and recurse.
 */
#ifndef PERCORE_MARKER_H
#define PERCORE_MARKER_H

/* Without this, the dynamic linker would look up the first end within the first region. */
#if defined(__GNUC__) && __GNUC__ >= 6 && !defined(__clang__)
#define PERCORE_MARKER_CALL __attribute__((noplt))
#else
#define PERCORE_MARKER_CALL
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* Names are compared by their content, and are copied. */
PERCORE_MARKER_CALL void percore_region_begin(const char *name);
PERCORE_MARKER_CALL void percore_region_end(const char *name);

#ifdef __cplusplus
}

namespace percore
{
/* A region that lasts as long as this object. The name must last that long too. */
class region
{
  public:
    explicit region(const char *name) noexcept : name_(name)
    {
        percore_region_begin(name_);
    }
    ~region()
    {
        percore_region_end(name_);
    }
    region(const region &) = delete;
    region &operator=(const region &) = delete;

  private:
    const char *name_;
};
} /* namespace percore */
#endif

#endif
