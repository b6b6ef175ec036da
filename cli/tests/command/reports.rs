//! `--report`.

use std::fs;

use crate::Desk;

const PLOTS: [&str; 5] = [
    "Goodput and throughput over time",
    "The rate of each",
    "A histogram of how far ahead",
    "The distribution",
    "Slowdown against",
];

/// Which of the plots a page has.
fn plots(page: &str) -> [bool; 5] {
    PLOTS.map(|label| page.contains(&format!("aria-label=\"{label}")))
}

/// The page of a command that ends with this status, and with the same results as it has without one.
#[track_caller]
fn page(desk: &Desk, command: &str, status: i32) -> String {
    let mut with = desk.plait(&format!("{command} --json --report a.html")).json(status);
    assert_eq!(with["files"].as_array_mut().unwrap().drain(..).count(), 1);
    assert_eq!(with, desk.plait(&format!("{command} --json")).json(status));
    let page = fs::read_to_string(desk.path("a.html")).unwrap();
    assert!(page.len() < 200_000, "{}", page.len());
    assert!(["<script", "src=", "url(", "NaN"].iter().all(|text| !page.contains(text)));
    page
}

#[test]
fn run_has_its_plots_on_every_engine() {
    let engines =
        if cfg!(feature = "rtl") { &["cosim", "rtl", "model", "packet"][..] } else { &["model", "packet"] };
    for engine in engines {
        let flags = "--size 100KB --qps 2 --count 2 --mtu 1024 --path-rate 40G,40G,40G,10G --loss 2%";
        let page = page(&Desk::new(), &format!("run --engine {engine} {flags}"), 0);
        assert_eq!(plots(&page), [true, true, true, true, false], "{engine}");
        assert!(page.contains("Every message has 100 kB") && page.contains("Path 3, 10 Gb/s"));
    }
}

#[test]
fn sim_has_every_plot_and_counts_what_the_bitmap_dropped() {
    let desk = Desk::new();
    let command = "sim --topology leaf-spine:2x4x2 --workload hadoop --duration 1ms --preset conweave \
                   --degrade-spines 1@25G --bitmap 16 --span 256";
    let page = page(&desk, command, 0);
    assert_eq!(plots(&page), [true; 5]);
    let overflows = desk.plait(&format!("{command} --json")).json(0)["bitmap_overflows"].to_string();
    assert!(page.replace(',', "").contains(&format!(" {overflows} did not fit in the bitmap")));
}

#[test]
fn plots_with_nothing_to_show_give_way_to_a_reason() {
    for (command, status, reasons) in [
        ("run --engine model --size 0", 0, 4),
        ("run --engine packet --loss 1", 1, 4),
        ("sim --topology leaf-spine:2x1x1 --pattern incast:1 --size 10KB", 0, 3),
        ("sim --topology leaf-spine:2x2x2 --until 1us", 1, 5),
    ] {
        let page = page(&Desk::new(), command, status);
        let missing = plots(&page).into_iter().filter(|has| !has).count();
        // None of them has a stall either.
        assert_eq!((missing, page.matches(" to plot.").count()), (reasons, reasons + 1), "{command}");
        assert_eq!(page.contains("class=\"warning\""), status == 1, "{command}");
    }
}

#[test]
fn hostile_file_names_stay_text() {
    let name = "<img\u{1}onerror=\"a\">&<script>.txt";
    let page =
        page(&Desk::with(name, "0 0\n9000 100\n"), &format!("sim --workload {name} --duration 5us"), 0);
    assert!(
        page.contains("&lt;img\u{fffd}onerror=&quot;a&quot;&gt;&amp;&lt;script&gt;.txt")
            && !page.contains("<img")
    );
}

#[test]
fn report_that_cannot_be_written_is_refused_before_the_run() {
    for command in ["run --size 2GiB", "sim --size 10GB"] {
        Desk::new()
            .plait(&format!("{command} --report missing/a.html"))
            .assert_refused("--report: cannot write");
    }
}
