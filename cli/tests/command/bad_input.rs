//! A bad flag gives status 2 and a message that names it, before anything else is printed.

use crate::plait;

#[test]
fn bad_value_is_blamed_on_its_flag() {
    let cases = [
        ("--engine", "fpga"),
        ("--mode", "ud"),
        ("--config", "huge"),
        ("--dma", "pcie"),
        ("--op", "flush"),
        ("--seed", "-1"),
        ("--size", "2147483649"),
        ("--size", "1TB"),
        ("--size", "1,000"),
        ("--count", "0"),
        ("--count", "18446744073709551615"),
        ("--qps", "0"),
        ("--qps", "1025"),
        ("--offset", "4096"),
        ("--mtu", "1500"),
        ("--bitmap", "0"),
        ("--bitmap", "512"),
        ("--span", "257"),
        ("--start-psn", "0x1000000"),
        ("--paths", "0"),
        ("--paths", "99999999999"),
        ("--path-rate", "0G"),
        ("--path-rate", "25"),
        ("--path-rate", "25G,25G"),
        ("--path-delay", "2"),
        ("--path-delay", "1s"),
        ("--loss", "1.5"),
        ("--loss", "0,0,0"),
        ("--duplicate", "nan"),
        ("--corrupt", "-0.1"),
        ("--jitter", "-1us"),
        ("--fail", "4@1us"),
        ("--fail", "1us"),
        ("--stall", "2"),
        ("--vcd", "missing/a.vcd"),
        ("--pcap", "."),
        ("--frobnicate", "1"),
    ];
    for (flag, value) in cases {
        let ran = plait(&format!("run {flag}={value}"));
        ran.assert_refused(flag);
        assert_eq!(ran.out, "", "{flag} {value}");
    }
}

#[test]
fn packet_engine_refuses_what_needs_ports() {
    for (flag, value) in [("--stall", "0.1"), ("--vcd", "a.vcd"), ("--pcap", "a.pcap"), ("--dma", "pcie3x16")]
    {
        let ran = plait(&format!("run --engine packet {flag} {value}"));
        ran.assert_refused(flag);
        assert_eq!(ran.out, "", "{flag}");
    }
}

#[test]
fn setting_that_does_not_suit_the_operation_is_refused() {
    let cases = [
        ("--op fetch-add --size 4", "--size: a fetch-and-add has 8 bytes, not 4"),
        ("--op cmp-swap --size 1MB", "--size: a compare-and-swap has 8 bytes"),
        ("--mode rc --bitmap 8", "--span: an RC QP needs at least 16, not 8"),
        ("--engine packet --op read", "--op: the packet engine has no READs or atomics; use --engine model"),
        ("--engine packet --op fetch-add", "--op: the packet engine has no READs or atomics"),
        ("--engine packet --mode rc", "--mode: the packet engine has no RC"),
    ];
    for (flags, words) in cases {
        let ran = plait(&format!("run {flags}"));
        ran.assert_refused(words);
        assert_eq!(ran.out, "", "{flags}");
    }
}

#[test]
fn synthesis_refuses_bad_settings_before_it_starts() {
    for (arguments, words) in
        [("--qps 1000", "qps"), ("--bitmap 32", "bitmap"), ("--budget none.toml", "none.toml")]
    {
        plait(&format!("synth {arguments}")).assert_refused(words);
    }
}

#[cfg(not(feature = "rtl"))]
#[test]
fn build_without_the_rtl_says_what_it_has() {
    plait("run --engine cosim").assert_refused("--engine: this build has no RTL; use model or packet");
}
