//! `plait exec` with programs that use no verb, and `plait completions`. `tests/programs` has the rest.

use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::process::{Child, Command, Stdio};

use crate::{Desk, Ran, plait};

impl Desk {
    /// Its networks are its own.
    fn exec_command(&self, flags: &str, script: &str) -> Command {
        let mut command = self.command(&format!("exec {flags} -- sh -c"));
        command.arg(script).env("TMPDIR", self.0.path());
        command
    }

    fn exec(&self, flags: &str, script: &str) -> Ran {
        Ran::of(self.exec_command(flags, script))
    }

    /// A program that runs until its input is closed.
    fn resident(&self, flags: &str, first: &str) -> Child {
        let mut command = self.exec_command(flags, &format!("{first}\necho ready; read -r line"));
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        assert!(BufReader::new(child.stdout.as_mut().unwrap()).lines().next().is_some());
        child
    }
}

#[test]
fn program_keeps_its_output_and_its_status() {
    let desk = Desk::new();
    let ran = desk.exec("", "echo \"$0\" 'a  b'; exit 7");
    assert_eq!((ran.status, ran.out.as_str()), (Some(7), "sh a  b\n"));
    assert_eq!(desk.exec("", "kill -TERM $$").status, Some(143));
    let ran = desk.exec("--json", "echo aside");
    assert_eq!((&ran.json(0)["mode"], ran.err.as_str()), (&"rc".into(), "aside\n"));
}

#[test]
fn signal_reaches_the_program_and_its_files_are_still_finished() {
    let desk = Desk::new();
    let mut child = desk.resident("--pcap frames.pcap", "trap 'exit 5' TERM");
    let input = child.stdin.take();
    // It passes signals on from just after it has started the program.
    let status = format!("/proc/{}/status", child.id());
    while !fs::read_to_string(&status).unwrap().contains("Threads:\t3") {
        std::thread::yield_now();
    }
    assert!(Command::new("sh").arg("-c").arg(format!("kill {}", child.id())).status().unwrap().success());
    assert_eq!(child.wait().unwrap().code(), Some(5));
    assert_eq!(desk.plait("decode frames.pcap").status, Some(0));
    drop(input);
}

#[test]
fn later_program_follows_the_network_and_cannot_contradict_it() {
    let desk = Desk::new();
    let mut first = desk.resident("--engine model --loss 1%", "");
    let report = desk.exec("--json --mode multipath --loss 0.01", "true").json(0);
    assert_eq!([&report["engine"], &report["mode"]], ["model", "multipath"]);
    assert_eq!(desk.exec("--json", "true").json(0)["paths"][3]["loss"], 0.01);
    desk.exec("--loss 2%", "touch ran").assert_refused("the path and fault flags: another `plait exec`");
    assert_eq!(desk.exec("--json --network apart", "true").json(0)["paths"][3]["loss"], 0.0);
    assert!(!desk.path("ran").exists());
    first.wait().unwrap();
    assert_eq!(desk.exec("--json --loss 2%", "true").json(0)["paths"][0]["loss"], 0.02);
}

#[test]
fn bad_input_is_refused_before_the_program_runs() {
    let desk = Desk::new();
    for (flags, words) in [
        ("--engine packet", "--engine"),
        ("--paths 2 --loss 0,0,0", "--loss: 3 values for 2 paths"),
        ("--span 4", "--span: an RC QP needs at least 16"),
        ("--network ../other", "--network: a name has"),
        ("--pcap none/frames.pcap", "--pcap: cannot write"),
    ] {
        desk.exec(flags, "touch ran").assert_refused(words);
    }
    assert!(!desk.path("ran").exists());
    let mut missing = desk.command("exec -- no-such-program");
    missing.env("TMPDIR", desk.0.path());
    Ran::of(missing).assert_refused("cannot run no-such-program: No such file");
    plait("exec").assert_refused("<PROGRAM>");
}

#[test]
fn folder_that_others_can_enter_is_not_used() {
    let desk = Desk::new();
    assert_eq!(desk.exec("", "true").status, Some(0));
    fs::set_permissions(desk.path(&desk.files()[0]), fs::Permissions::from_mode(0o755)).unwrap();
    let ran = desk.exec("", "true");
    assert!(ran.status == Some(1) && ran.err.contains("a folder that only you can enter"), "{ran:#?}");
}

#[test]
fn bash_completes_commands_and_values() {
    let desk = Desk::with("script", plait("completions bash").out);
    let complete = |words: &str| {
        let script = format!(
            "source ./script; COMP_WORDS=({words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
             _plait plait \"${{COMP_WORDS[-1]}}\" \"${{COMP_WORDS[-2]}}\"; echo \"${{COMPREPLY[@]}}\""
        );
        let mut bash = Command::new("bash");
        bash.args(["-c", &script]).current_dir(desk.0.path());
        Ran::of(bash).out
    };
    assert_eq!([complete("plait ex"), complete("plait exec --mode m")], ["exec\n", "multipath\n"]);
    assert!(
        ["zsh", "fish"].iter().all(|shell| plait(&format!("completions {shell}")).out.contains("path-delay"))
    );
}
