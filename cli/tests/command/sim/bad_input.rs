//! Bad input gives status 2 and a message that names it, before anything else is printed.

use super::{SMALL, STAR};
use crate::{Desk, plait};

#[test]
fn bad_value_is_blamed_on_its_flag() {
    let cases = [
        ("--topology", "leaf-spine:4x4"),
        ("--topology", "leaf-spine:0x4x4"),
        ("--topology", "leaf-spine:99999x99999x99999"),
        ("--topology", "fat-tree:5"),
        ("--topology", "none.txt"),
        ("--pattern", "shuffle"),
        ("--pattern", "incast:128"),
        ("--size", "1001TB"),
        ("--size", "1TB"),
        ("--workload", "netflix"),
        ("--flows", "none.txt"),
        ("--load", "0.5"),
        ("--start-unit", "ps"),
        ("--transport", "tcp"),
        ("--routing", "random"),
        ("--preset", "ns2"),
        ("--mtu", "0"),
        ("--mtu", "65537"),
        ("--buffer", "1000"),
        ("--buffer", "3GB"),
        ("--bitmap", "0"),
        ("--bitmap", "513"),
        ("--bitmap", "huge"),
        ("--span", "513"),
        ("--without", "everything"),
        ("--loss", "2"),
        ("--degrade-spines", "9@25G"),
        ("--degrade-spines", "2@0G"),
        ("--degrade-spines", "2"),
        ("--fail-link", "0-1@1us"),
        ("--fail-link", "0-999@1us"),
        ("--fail-link", "128-144"),
        ("--fail-link", "128-144@10000000s"),
        ("--dma-latency", "1s"),
        ("--warmup", "10000000s"),
        ("--until", "0"),
        ("--fct", "missing/a.txt"),
    ];
    for (flag, value) in cases {
        let ran = plait(&format!("sim {flag}={value}"));
        ran.assert_refused(flag);
        assert_eq!(ran.out, "", "{flag} {value}");
    }
}

#[test]
fn flags_that_do_not_go_together_say_why() {
    let cases = [
        ("--workload solar --pattern permutation", "--pattern: it cannot be used with --workload"),
        ("--workload solar --size 1MB", "--size: it goes with --pattern"),
        ("--workload solar --load 0", "--load: "),
        ("--workload solar --duration 0", "--duration: "),
        ("--workload solar --duration 1000s", "--duration: "),
        ("--workload websearch --mtu 1000 --duration 400s", "--duration: the traffic has 1.2e10 packets"),
        ("--size 1000TB --until 1000s", "--until: in that time the hosts could send"),
        ("--size 1000TB", "the limit is 1e10; --until"),
        ("--pfc --buffer 10KB", "--buffer: switch 8 has"),
        ("--transport mprdma --bitmap 0", "--bitmap: "),
        (
            "--fail-link 8-9@0",
            "--fail-link: no link joins nodes 8 and 9; node 8 is joined to 0, 1, 2, 3, 10, 11",
        ),
    ];
    for (flags, message) in cases {
        plait(&format!("{SMALL} {flags}")).assert_refused(message);
    }
}

#[test]
fn too_many_flows_are_refused_against_their_limit() {
    plait("sim --pattern all-to-all --size 1 --topology fat-tree:32")
        .assert_refused("over the limit of 20000000");
    plait("sim --pattern all-to-all --size 1 --topology leaf-spine:40x56x1")
        .assert_refused("--pattern: 5015360 flows start at once");
}

#[test]
fn settings_of_lossless_fabrics_that_do_not_fit_are_refused() {
    for (flags, words) in [
        ("--routing ugal", "--routing: ugal needs --topology dragonfly"),
        ("--workload hadoop --duration 1us --destinations next-group", "--destinations: only a Dragonfly"),
        ("--destinations next-group", "--destinations: it goes with --workload"),
        ("--credits --pfc", "--pfc: it cannot be used with --credits"),
        ("--transport ib --trim", "--trim: it cannot be used with --transport ib"),
        ("--credits --routing conweave", "--routing: it cannot be used with --credits"),
        ("--credits --buffer 5KB", "--buffer: switch"),
        ("--transport ib --threshold 16", "--threshold: it must be from 0 to 15"),
        ("--transport ib --cct 0,1 --ccti-limit 2", "--ccti-limit: it must be from 0 to 1"),
        ("--transport ib --cct 0,nan", "--cct: it has from"),
        ("--stall-interval 1500ns", "--stall-interval: it must be whole microseconds"),
    ] {
        plait(&format!("sim {flags}")).assert_refused(words);
    }
}

#[test]
fn mistake_in_an_input_is_blamed_on_its_file_and_line() {
    let cases = [
        ("--topology", STAR.replace("1 2 100Gbps", "1 2 fast"), "a.txt, line 4"),
        ("--flows", "2\n0 1 3 5000 2.0\n1 0 3 big 2.1\n".to_owned(), "a.txt, line 3"),
        ("--flows", "2\n0 1 3 5000 2.0\n1 130 3 5000 2.1\n".to_owned(), "a.txt, line 3"),
        ("--workload", "0 0\n100 50\n50 100\n".to_owned(), "a.txt, line 3"),
    ];
    for (flag, text, place) in cases {
        Desk::with("a.txt", text).plait(&format!("sim {flag} a.txt")).assert_refused(place);
    }
}
