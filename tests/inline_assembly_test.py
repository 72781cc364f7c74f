"""LLVM gives each line of inline assembly the next line of the source. Triton's loads are such assembly."""

import unittest

from workspace import Workspace

PTX = """\
.version 8.0
.target sm_90
.address_size 64
.entry copy(.param .u64 x, .param .u32 stride)
{
    .reg .b32 %r<4>; .reg .b64 %d<2>;
    .loc 1 3 5
    ld.param.u64 %d0, [x]; ld.param.u32 %r0, [stride]; mov.u32 %r1, %ctaid.x;
    // begin inline asm
    .loc 1 4 9
    mov.u32 %r3, 0;
    .loc 1 5 9
    mul.lo.s32 %r2, %r1, %r0;
    // end inline asm
    .loc 1 6 9
    mad.wide.s32 %d1, %r2, 4, %d0; st.global.u32 [%d1], %r3;
    ret;
}
.file 1 "copy.py"
"""


class InlineAssemblyTest(Workspace):
    def test_all_of_it_is_on_its_statements_line_and_what_follows_is_not(self):
        self.write("copy.ptx", PTX)
        (finding,) = self.report_on("copy.ptx")["findings"]
        self.assertEqual(finding["line"], 4)
        self.assertIn("(line 6)", finding["effect"])


if __name__ == "__main__":
    unittest.main()
