"""Where the names of functions come from, and what stands there when a file cannot give them."""

import os
import random
import struct
from pathlib import Path

from support.functions import BY_FUNCTION, FunctionCase, share_percent
from support.host import NOBODY, SUDO, needs_root, text_of, wait_until

SPIN = ["spin", 0.3]
# Each symbol of NAMES gets a function that spins.
LABELLED = r"""
#include <time.h>
static volatile unsigned sink;
#define SPINNER(id, label) void f##id(void) __asm__(label); __attribute__((noinline)) void f##id(void) \
    { for (clock_t end = clock() + 40000; clock() < end;) for (int i = 0; i < 100000; i++) sink += id; }
"""
SECTION_HEADER = struct.Struct("<IIQQQQIIQQ")
SHT_SYMTAB = 2


def section_headers(data):
    """The offset and the fields of each section header of a 64-bit file."""
    (first,), (count,) = struct.unpack_from("<Q", data, 40), struct.unpack_from("<H", data, 60)
    offsets = range(first, first + count * SECTION_HEADER.size, SECTION_HEADER.size)
    return [(offset, list(SECTION_HEADER.unpack_from(data, offset))) for offset in offsets]


class Stripped(FunctionCase):
    def split(self, name, *flags):
        self.build(name, *flags)
        self.tool("objcopy", "--only-keep-debug", name, f"{name}.debug")
        self.tool("objcopy", "--strip-all", f"--add-gnu-debuglink={name}.debug", name)

    def test_a_debug_file_by_link(self):
        self.split("with-id")
        self.split("without-id", "-Wl,--build-id=none")
        (self.directory / ".debug").mkdir()
        (self.directory / "without-id.debug").rename(self.directory / ".debug/without-id.debug")
        for name in "with-id", "without-id":
            self.assert_70_to_30(self.functions(f"./{name}", "spin", 0.5), name)

    @needs_root
    def test_a_debug_file_by_build_id_in_the_root_of_the_process(self):
        self.split("program", "-static", "-Wl,--build-id=0xabcdef0123456789")
        folder = self.directory / "root/usr/lib/debug/.build-id/ab"
        folder.mkdir(parents=True)
        (self.directory / "program.debug").rename(folder / "cdef0123456789.debug")
        (self.directory / "program").rename(self.directory / "root/program")
        self.assert_70_to_30(self.functions("/usr/sbin/chroot", "root", "/program", "spin", 0.5), "/program")

    def test_the_debug_file_of_another_build_is_not_used(self):
        for flags in [], ["-Wl,--build-id=none"]:
            self.split("program", *flags)
            self.split("other", *flags, "-Dheavy_function=wrong", "-O1")
            (self.directory / "other.debug").rename(self.directory / "program.debug")
            self.assert_nameless(self.functions("./program", *SPIN), "program", "stripped")

    def test_mini_debug_info(self):
        self.split("program")
        self.shell("xz program.debug && objcopy --add-section .gnu_debugdata=program.debug.xz program").expect()
        self.assert_70_to_30(self.functions("./program", "spin", 0.5), "program")

    def test_an_address_is_never_given_to_its_neighbour(self):
        self.build("program")
        self.tool("objcopy", "--strip-symbol=light_function", "program")
        table = self.functions("./program", "spin", 0.5)
        heavy, rest = (share_percent(table, name=name) for name in ("heavy_function", "program"))
        self.assertAlmostEqual(100 * heavy / (heavy + rest), 70, delta=3)
        self.assertEqual(table.key("program")["nameless"], "no symbol covers the code")


class Sources(FunctionCase):
    def labelled(self, labels):
        lines = [f'SPINNER({i}, "{label}")' for i, label in enumerate(labels, 1)]
        calls = "".join(f"f{i}();" for i in range(1, len(labels) + 1))
        return self.build("labelled", source=self.write("labelled.c", "\n".join([LABELLED, *lines, f"int main(void) {{{calls}}}"])))

    def test_cpp_and_rust_are_demangled(self):
        names = {
            "_ZN6solver4stepEi": "solver::step(int)",
            "_ZN6solver4stepEd": "solver::step(double)",
            "_ZNK6MatrixIdE5traceEv": "Matrix<double>::trace",
            "_ZN4core3fmt5write17h0123456789abcdefE": "core::fmt::write",
            "_ZN5crate3old17h0123456789abcdefE.llvm.42": "crate::old",
            "_RNvCs1234_5crate3new": "crate::new",
            "f": "f",
            "idle": "idle (labelled)",
        }
        table = self.functions(self.labelled(names))
        self.assertLessEqual(set(names.values()), set(table["columns"]))
        key = table.key("Matrix<double>::trace")
        self.assertEqual((key["kind"], key["signature"]), ("function", "Matrix<double>::trace() const"))
        self.assertEqual(table.key("solver::step(int)")["name"], "solver::step")

    def test_symbols_that_would_take_the_demangler_years(self):
        endless = "_RNvC1a1bYFGzzzzzzzzz_EuC1c"
        doubling = "_Z1fI1XI1AS1_E" + "".join(f"S0_IS{i}_S{i}_E" for i in "23456789ABCDEFGHIJKLMNOPQRSTUVWXY") + "Evv"
        table = self.functions(self.labelled([doubling, endless, "plain"]))
        self.assertLessEqual({endless, "plain"}, set(table["columns"]))
        (long_name,) = [it for it in table["columns"] if it.startswith("f<X<A, A>")]
        self.assertEqual(len(long_name), 1023)

    def test_stubs(self):
        ways = {"lazy": [], "now": ["-Wl,-z,now,-z,ibtplt", "-fcf-protection"], "lld": ["-fuse-ld=lld"]}
        for name, flags in ways.items():
            with self.subTest(name):
                table = self.functions(self.build(name, *flags), "stub", 0.3)
                self.assertGreater(share_percent(table, name, name="sched_getcpu@plt"), 60, table["columns"])

    def test_the_vdso(self):
        table = self.functions("shares", "clock", 0.3)
        self.assertGreater(share_percent(table, name="time", file="[vdso]"), 1, table["keys"][:5])

    @needs_root
    def test_the_kernel(self):
        table = self.functions("shares", "zeros", 0.3)
        symbols = {line.split()[2] for line in Path("/proc/kallsyms").read_text().splitlines()}
        self.assertGreater(share_percent(table, "[kernel]"), 80)
        self.assertIn(table["keys"][0]["name"], symbols)
        self.assertRegex(table["keys"][0]["name"], "zero|clear|stos")

    def test_a_jit_map(self):
        for unprivileged in False, True:
            table = self.functions("shares", "jit", 0.3, options=(), unprivileged=unprivileged)
            self.assertGreater(table.metric("CPU time [s]").value["JS:*compiled file.js:12"], 0.2)
            self.assertEqual(table.key("JS:*compiled file.js:12")["file"], "[jit]")

    @needs_root
    def test_a_program_and_its_jit_map_in_a_container(self):
        self.build("program", "-static")
        for folder in "root", "root/tmp":
            (self.directory / folder).mkdir()
        (self.directory / "program").rename(self.directory / "root/program")
        inside = ["unshare", "--pid", "--fork", "/usr/sbin/chroot", "root", "/program"]
        self.assert_70_to_30(self.functions(*inside, "spin", 0.5), "/program")
        self.assertGreater(share_percent(self.functions(*inside, "jit", 0.3), "[jit]"), 70)

    def test_a_program_that_was_deleted(self):
        for unprivileged in False, True:
            program = self.build("program")
            process = self.start(program, "spin", 60, unprivileged=unprivileged)
            program.unlink()
            self.build("program", "-Dheavy_function=wrong").rename(program)
            table = self.stat(*BY_FUNCTION, "-p", process.pid, "-S", "300ms", unprivileged=unprivileged).table()
            process.kill()
            self.assertEqual(table.key("heavy_function")["file"], str(program))


class Untrusted(FunctionCase):
    def changed(self, change):
        data = bytearray(self.build("program").read_bytes())
        (self.directory / "program").write_bytes(change(data) or data)
        return self.functions("./program", *SPIN)

    def test_a_file_that_was_cut(self):
        self.assert_nameless(self.changed(lambda data: data[: len(data) - 2500]), "program", "damaged")

    def test_a_symbol_table_past_the_limit_in_a_sparse_file(self):
        def enlarge(data):
            for offset, fields in section_headers(data):
                if fields[1] == SHT_SYMTAB:
                    SECTION_HEADER.pack_into(data, offset, *fields[:5], 24 << 30, *fields[6:])

        self.changed(enlarge)
        os.truncate(self.directory / "program", 32 << 30)
        self.assert_nameless(self.functions("./program", *SPIN), "program", "more than 256 MiB")

    def test_billions_of_sections(self):
        def enlarge(data):
            offset, fields = section_headers(data)[0]
            SECTION_HEADER.pack_into(data, offset, *fields[:5], 1 << 28, *fields[6:])
            struct.pack_into("<H", data, 60, 0)

        self.changed(enlarge)
        os.truncate(self.directory / "program", 32 << 30)
        self.assert_nameless(self.functions("./program", *SPIN), "program", "damaged")

    def test_random_section_headers(self):
        def scramble(data):
            start = section_headers(data)[1][0]
            data[start:] = random.Random(1).randbytes(len(data) - start)

        self.assert_nameless(self.changed(scramble), "program", "stripped|damaged")

    def test_a_library_that_was_replaced(self):
        library = self.build("late.so", "-shared", "-fpic")
        process = self.start("shares", "library", 60, library, unprivileged=True)
        wait_until(lambda: "late.so" in text_of(f"/proc/{process.pid}/maps"), "the library")
        self.build("new.so", "-shared", "-fpic", "-Dheavy_function=wrong").rename(library)
        options = [*BY_FUNCTION, "-p", process.pid, "-S", "300ms"]
        self.assert_nameless(self.stat(*options, unprivileged=True).table(), "late.so", "replaced")
        if os.geteuid() == 0:
            self.assertIn("heavy_function", self.stat(*options).table()["columns"])

    def test_a_program_that_is_overwritten_between_two_runs(self):
        self.build("first")
        self.build("second", "-Dheavy_function=second_heavy")
        script = "for name in first second; do cp $name program; ./program spin 0.4; sleep 0.2; done"
        times = self.functions("sh", "-c", script).metric("CPU time [s]").value
        self.assert_near(times["second_heavy"], times["heavy_function"], 20)

    def test_a_fifo_in_place_of_the_debug_file(self):
        self.build("program")
        self.tool("objcopy", "--strip-all", "--add-gnu-debuglink=program", "program", "stripped")
        (self.directory / "program").unlink()
        os.mkfifo(self.directory / "program")
        self.assert_nameless(self.functions("./stripped", *SPIN), "stripped", "stripped")

    @needs_root
    def test_under_sudo_a_jit_map_cannot_lead_to_a_file_of_root(self):
        secret = self.write("secret", "0 7fffffffffff the secret\n")
        for link in os.symlink, os.link:
            process = self.start("shares", "jit", 60, unprivileged=True)
            path = Path(f"/tmp/perf-{process.pid}.map")
            self.addCleanup(path.unlink, missing_ok=True)
            wait_until(lambda: "compiled" in text_of(path), "the map")
            path.unlink()
            link(secret, path)
            if link is os.symlink:
                os.lchown(path, NOBODY.pw_uid, NOBODY.pw_gid)
            result = self.stat(*BY_FUNCTION, "-p", process.pid, "-S", "200ms", env=SUDO)
            process.kill()
            self.assertNotIn("secret", result.stdout)
            self.assertGreater(share_percent(result.table(), name="[anon]"), 50)

    def test_names_stay_text(self):
        program = self.build("a\x1b[2Jb")
        self.tool("objcopy", "--redefine-sym", "heavy_function==\x1b]0;owned\x07|*x*", "--strip-symbol=light_function", program)
        self.percore("record", "--task", "--functions", "-o", "run", "--", program, *SPIN).expect()
        for form in "table", "csv", "json", "markdown", "prometheus":
            text = self.percore("report", "--by", "function", "--format", form, "run").expect().stdout
            self.assertIn("owned", text)
            self.assertNotRegex(text, "[\x1b\x07]|,=")
