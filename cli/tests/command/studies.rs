//! `plait study`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{fs, thread};

use serde_json::Value;

use crate::Desk;

/// Twelve cells and seeds, of which eight differ: DCQCN has no bitmap.
const STUDY: &str = r#"version = 1
seeds = [1, 2]
scheme = [{ name = "plait" }, { name = "DCQCN", transport = "dcqcn" }]
[base]
topology = "leaf-spine:2x2x2"
size = "300KB"
loss = "1%"
[[sweep]]
name = "bitmap"
key = "bitmap"
values = [8, 16, 32]
"#;

fn desk() -> Desk {
    Desk::with("s.toml", STUDY)
}

impl Desk {
    /// How many runs a study has, and how many of them it made.
    #[track_caller]
    fn study(&self, flags: &str) -> [u64; 2] {
        let report = self.plait(&format!("study s.toml --json {flags}")).json(0);
        ["runs", "ran"].map(|key| report[key].as_u64().unwrap())
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path("results/s").join(name)).unwrap()
    }

    fn results(&self) -> Vec<PathBuf> {
        let inside =
            |folder: PathBuf| fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
        let files = inside(self.path("results/s/runs")).flat_map(inside);
        files.filter(|path| path.extension().is_some_and(|extension| extension == "json")).collect()
    }

    fn outputs(&self) -> BTreeMap<&'static str, String> {
        let names =
            ["index.html", "main.svg", "tables.md", "runs.csv", "summary.csv", "plots/bitmap.needless.svg"];
        names.into_iter().map(|name| (name, self.read(name))).collect()
    }
}

#[test]
fn equal_experiments_run_once_and_give_what_sim_gives() {
    let desk = desk();
    assert_eq!((desk.study(""), desk.results().len()), ([8, 8], 8));
    let sim = |seed| {
        let flags = "--topology leaf-spine:2x2x2 --size 300KB --loss 1% --bitmap 16 --json";
        desk.plait(&format!("sim {flags} --seed {seed}")).json(0)["slowdown"]["mean"].as_f64().unwrap()
    };
    let (low, high) = (sim(1).min(sim(2)), sim(1).max(sim(2)));
    let row = format!("bitmap,base,16,plait,mean-slowdown,{},{low},{high},0\n", low + (high - low) / 2.0);
    assert!(low < high && desk.read("summary.csv").contains(&row), "{row}");
    assert_eq!(desk.read("runs.csv").lines().count(), 1 + 12);
}

#[test]
fn empty_list_of_a_point_replaces_the_list_of_the_base() {
    let study = STUDY.replace("loss = \"1%\"", "fail-link = ['0-4@0']");
    let study = study.replace("key = \"bitmap\"", "key = 'fail-link'").replace("[8, 16, 32]", "[[]]");
    let desk = Desk::with("s.toml", &study);
    assert_eq!(desk.plait("study s.toml --json").json(0)["warnings"].to_string(), "[]");
    assert!(desk.read("runs.csv").contains("bitmap,base,none,plait,1,4,0,"));
}

#[test]
fn only_what_is_missing_damaged_or_changed_runs_again() {
    let desk = desk();
    desk.study("");
    let (outputs, results) = (desk.outputs(), desk.results());
    assert_eq!(desk.study(""), [8, 0]);
    fs::remove_file(&results[0]).unwrap();
    fs::write(&results[1], "{\"version\": 1, \"bui").unwrap();
    fs::copy(&results[3], &results[2]).unwrap();
    assert_eq!((desk.study(""), desk.outputs()), ([8, 3], outputs));
    fs::write(desk.path("s.toml"), STUDY.replace("[8,", "[4,")).unwrap();
    assert_eq!(desk.study(""), [8, 2]);
}

#[test]
fn results_follow_the_contents_of_a_file_and_not_its_name() {
    let study = |file| STUDY.replace("size = \"300KB\"", &format!("workload = '{file}'\nduration = '20us'"));
    let desk = Desk::new();
    for (file, largest, ran) in [("a.txt", 9000, 8), ("b.txt", 9000, 0), ("b.txt", 8000, 8)] {
        fs::write(desk.path("s.toml"), study(file)).unwrap();
        fs::write(desk.path(file), format!("0 0\n{largest} 100\n")).unwrap();
        assert_eq!(desk.study(""), [8, ran]);
    }
}

#[test]
fn results_of_another_build_are_taken_only_on_request_and_then_declared() {
    let desk = desk();
    let build = desk.plait("study s.toml --json").json(0)["build"].as_str().unwrap().to_owned();
    for path in desk.results() {
        fs::write(&path, fs::read_to_string(&path).unwrap().replace(&build, "older")).unwrap();
    }
    fs::rename(desk.path("results/s/runs").join(build), desk.path("results/s/runs/older")).unwrap();
    let is_declared = || ["index.html", "tables.md"].map(|name| desk.read(name).contains("another build"));
    assert_eq!((desk.study("--any-build"), is_declared()), ([8, 0], [true; 2]));
    assert_eq!((desk.study(""), is_declared(), desk.results().len()), ([8, 8], [false; 2], 16));
}

#[test]
fn killed_study_keeps_its_finished_runs() {
    let desk = Desk::with("s.toml", STUDY.replace("300KB", "100MB").replace("dcqcn", "irn"));
    let mut command = desk.command("study s.toml");
    let mut child = command.env("RAYON_NUM_THREADS", "1").stdout(Stdio::null()).spawn().unwrap();
    while desk.results().is_empty() {
        assert_eq!(child.try_wait().unwrap(), None, "it ended before it was killed");
        thread::sleep(Duration::from_millis(1));
    }
    child.kill().and_then(|()| child.wait()).unwrap();
    let kept = desk.results().len() as u64;
    assert_eq!(desk.study(""), [12, 12 - kept]);
}

#[test]
fn slurm_array_shares_the_work_and_gives_the_outputs_of_one_process() {
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("../scripts/slurm-study.sh");
    let whole = desk();
    whole.study("");
    for (first, step) in [(0, 1), (1, 1), (10, 5)] {
        let desk = desk();
        let job = |task: Option<u32>| {
            let mut job = Command::new(&script);
            job.args(["s.toml", "--json"])
                .current_dir(desk.path(""))
                .env("PLAIT", env!("CARGO_BIN_EXE_plait"));
            let array =
                task.map(|task| [("ID", task), ("MIN", first), ("MAX", first + 2 * step), ("STEP", step)]);
            job.env_remove("SLURM_ARRAY_TASK_ID").env("SLURM_CPUS_PER_TASK", "2").stdout(Stdio::piped());
            let variables = array.into_iter().flatten();
            job.envs(variables.map(|(name, value)| (format!("SLURM_ARRAY_TASK_{name}"), value.to_string())));
            job.spawn().unwrap()
        };
        let ran = |job: std::process::Child| {
            let report: Value = serde_json::from_slice(&job.wait_with_output().unwrap().stdout).unwrap();
            report["ran"].as_u64().unwrap()
        };
        assert_eq!([0, 1, 2].map(|task| job(Some(first + task * step))).map(ran), [3, 2, 3]);
        assert!(!desk.path("results/s/index.html").exists());
        assert_eq!((ran(job(None)), desk.outputs()), (0, whole.outputs()));
    }
}

#[test]
fn points_with_unfinished_flows_are_marked_everywhere() {
    let desk = Desk::with("s.toml", STUDY.replace("\"dcqcn\"", "\"dcqcn\", until = \"20us\""));
    assert!(desk.plait("study s.toml").out.contains("2 of 8 runs left flows unfinished"));
    let outputs = desk.outputs();
    assert!(outputs["tables.md"].contains("| DCQCN | – † | – † | – † |"));
    assert!(outputs["tables.md"].contains("| bitmap | base | 8 | DCQCN | 8 | 8 |"));
    assert!(outputs["summary.csv"].contains("bitmap,base,8,DCQCN,goodput,,,,8\n"));
    for name in ["main.svg", "plots/bitmap.needless.svg"] {
        assert!(outputs[name].contains("Some flows did not finish"), "{name}");
    }
}

#[test]
fn names_stay_text_in_every_output() {
    let desk = Desk::with("s.toml", STUDY.replace("\"DCQCN\"", "'=<script>|,'"));
    desk.study("");
    let outputs = desk.outputs();
    assert!(
        outputs["index.html"].contains("=&lt;script&gt;|,") && !outputs["index.html"].contains("<script")
    );
    assert!(outputs["main.svg"].contains("=&lt;script&gt;|,"));
    assert!(
        outputs["tables.md"].contains(r"| =\<script\>\|, |")
            && outputs["runs.csv"].contains("\"'=<script>|,\"")
    );
}

#[test]
fn file_saved_on_windows_is_the_same_study() {
    let desk = desk();
    desk.study("");
    fs::write(desk.path("s.toml"), format!("\u{feff}{}", STUDY.replace('\n', "\r\n"))).unwrap();
    assert_eq!(desk.study(""), [8, 0]);
}

#[test]
fn bad_study_is_refused_by_line_before_anything_runs() {
    let many = format!("seeds = {:?}", Vec::from_iter(0..20_000));
    for (good, bad, words) in [
        ("version = 1", "version = 2\nnew = 1", "s.toml:1: this program reads version 1, not 2"),
        ("seeds = [1, 2]", "seeds = [1, 1]", "s.toml:2: seeds"),
        ("seeds = [1, 2]", &many, "s.toml:9: with this sweep the study has over 100,000 runs"),
        ("seeds = [1, 2]", "measures = ['speed']", "s.toml:2: 'speed' is not one of"),
        (
            "seeds = [1, 2]",
            "figure = [{ sweep = 'a', measure = 'goodput' }]",
            "s.toml:2: 'a' is not one of bitmap",
        ),
        ("\"DCQCN\"", "'plait'", "s.toml:3: 'plait' is in this list twice"),
        ("name = \"DCQCN\",", "", "s.toml:3: it needs a name"),
        ("size =", "sise =", "s.toml:6: sise: unknown key; did you mean size?"),
        ("loss = \"1%\"", "seed = 3", "s.toml:7: seed: a study has its own"),
        ("name = \"bitmap\"", "name = '../up'", "s.toml:9: a sweep's name"),
        ("values = [8, 16, 32]", "", "s.toml:9: a sweep has a key and its values"),
        ("32]", "9999]", "s.toml:10: bitmap: "),
        ("values", "valeus", "s.toml:11: unknown field `valeus`"),
        (STUDY, "", "s.toml: it has no [[sweep]]"),
    ] {
        let desk = Desk::with("s.toml", STUDY.replace(good, bad));
        desk.plait("study s.toml").assert_refused(words);
        assert_eq!(desk.files(), ["s.toml"]);
    }
    for (flags, words) in [
        ("nothing", "neither a file nor a built-in study"),
        ("s.toml --quick", "no [quick] table"),
        ("s.toml --shard 4/3", "--shard"),
        ("s.toml --shard 0/0", "--shard"),
        ("s.toml --out s.toml", "--out: cannot write"),
    ] {
        desk().plait(&format!("study {flags}")).assert_refused(words);
    }
}

#[test]
fn built_in_study_is_listed_and_its_shown_file_is_the_same_study() {
    let desk = Desk::new();
    assert!(desk.plait("study --list").out.starts_with("reordering "));
    fs::write(desk.path("s.toml"), desk.plait("study reordering --show").out).unwrap();
    let flags = "--quick --shard 1/200 --out a";
    let runs = desk.plait(&format!("study reordering --json {flags}")).json(0)["ran"].as_u64().unwrap();
    assert!(runs > 0 && desk.study(flags) == [runs, 0]);
}

#[test]
#[ignore = "it takes 15 CPU seconds"]
fn quick_built_in_study_draws_every_sweep_and_a_small_main_figure() {
    let desk = Desk::new();
    desk.plait("study reordering --quick --out results/s --json").json(0);
    assert!(desk.read("main.svg").len() < 100_000);
    for sweep in ["base", "bitmap", "asymmetry", "loss", "load", "mechanisms"] {
        assert!(desk.read(&format!("plots/{sweep}.goodput.svg")).contains("plait"), "{sweep}");
    }
}
