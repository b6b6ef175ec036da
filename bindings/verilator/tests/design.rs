//! The binding, tried on `fixture.sv`.

use std::path::Path;
use std::{fs, thread};

use plait_verilator::{Design, Direction, Error, Options, PERIOD_NS};

fn fixture(seed: u64) -> Design {
    Design::new("fixture", &Options { seed, vcd: None }).unwrap()
}

fn traced_fixture(path: &Path) -> Result<Design, Error> {
    Design::new("fixture", &Options { seed: 1, vcd: Some(path.to_owned()) })
}

fn set(design: &mut Design, name: &str, value: u64) {
    design.set(design.port(name).unwrap(), value);
}

fn get(design: &Design, name: &str) -> u64 {
    design.get(design.port(name).unwrap())
}

fn get_bytes<const N: usize>(design: &Design, name: &str) -> [u8; N] {
    let mut bytes = [0xa5; N];
    design.get_bytes(design.port(name).unwrap(), &mut bytes);
    bytes
}

fn unreset_ram(seed: u64) -> Vec<u64> {
    let mut design = fixture(seed);
    let read = |address| {
        set(&mut design, "tiny_i", address);
        design.settle().unwrap();
        get(&design, "unreset_o")
    };
    (0..32).map(read).collect()
}

/// The times in ns at which a signal of the top module changes, and its new values.
fn changes(path: &Path, signal: &str) -> Vec<(u64, u64)> {
    let text = fs::read(path).unwrap();
    let mut parser = vcd::Parser::new(text.as_slice());
    let header = parser.parse_header().unwrap();
    assert_eq!(header.timescale, Some((1, vcd::TimescaleUnit::NS)));
    let code = header.find_var(&["TOP", "fixture", signal]).unwrap().code;

    let bit = |value| u64::from(value == vcd::Value::V1);
    let (mut now, mut changes) = (0, Vec::new());
    for command in parser {
        match command.unwrap() {
            vcd::Command::Timestamp(time) => now = time,
            vcd::Command::ChangeScalar(id, value) if id == code => changes.push((now, bit(value))),
            vcd::Command::ChangeVector(id, bits) if id == code => {
                changes.push((now, bits.iter().fold(0, |high, low| high << 1 | bit(low))));
            }
            _ => {}
        }
    }
    changes
}

#[test]
fn ports_are_listed_with_direction_and_overridden_width() {
    let design = fixture(1);
    let describe =
        |name| design.ports().iter().find(|port| port.name == name).map(|p| (p.direction, p.width));
    assert_eq!(describe("word_i"), Some((Direction::Input, 20)));
    assert_eq!(describe("wide_o"), Some((Direction::Output, 300)));
    assert_eq!(describe("clk_i"), None);
}

#[test]
fn unknown_names_are_errors() {
    let error = Design::new("nothing", &Options::default()).unwrap_err().to_string();
    assert!(error.contains("`nothing`") && error.contains("fixture"), "{error}");
    assert!(matches!(fixture(1).port("nothing_i"), Err(Error::UnknownPort { .. })));
}

#[test]
fn narrow_inputs_are_cut_to_their_width() {
    for (name, lsb, width) in [("tiny_i", 0, 5), ("short_i", 5, 12), ("word_i", 17, 20), ("long_i", 37, 41)] {
        let mut design = fixture(1);
        let value = 0xffff_ff5a_fffc_f3f6;
        set(&mut design, name, value);
        design.settle().unwrap();
        let kept = value % (1 << width);
        assert_eq!(get(&design, name), kept);
        assert_eq!(u128::from_le_bytes(get_bytes(&design, "joined_o")), u128::from(kept) << lsb, "{name}");
    }
}

#[test]
fn wide_values_are_cut_or_zero_extended() {
    let mut design = fixture(1);
    let wide = design.port("wide_i").unwrap();
    let long: [u8; 48] = std::array::from_fn(|index| 0xff - index as u8);
    design.set_bytes(wide, &long);
    design.tick().unwrap();
    let mut expected = long;
    expected[37] &= 0x0f;
    expected[38..].fill(0);
    assert_eq!(get_bytes(&design, "wide_o"), expected);
    assert_eq!(get_bytes(&design, "wide_o"), [0xff, 0xfe, 0xfd]);
    assert_eq!(get(&design, "wide_o"), 0xf8f9_fafb_fcfd_feff);

    design.set(wide, 0x0102);
    design.tick().unwrap();
    assert_eq!(u128::from_le_bytes(get_bytes(&design, "wide_o")), 0x0102);
}

#[test]
fn registers_change_on_tick_and_not_on_settle() {
    let mut design = fixture(1);
    design.tick().unwrap();
    set(&mut design, "wide_i", 7);
    design.settle().unwrap();
    assert_eq!(get(&design, "wide_o"), 0);
    design.tick().unwrap();
    assert_eq!((get(&design, "wide_o"), design.cycle()), (7, 2));
}

#[test]
fn state_before_reset_differs_between_seeds() {
    assert_ne!(unreset_ram(0), unreset_ram(1));
    assert_ne!(unreset_ram(1), unreset_ram(1 << 32 | 1));
}

#[test]
fn state_before_reset_repeats_for_a_seed_while_other_threads_start_designs() {
    thread::scope(|scope| {
        for seed in [0, 1, 2, u64::MAX] {
            let expected = unreset_ram(seed);
            scope.spawn(move || (0..200).for_each(|_| assert_eq!(unreset_ram(seed), expected)));
        }
    });
}

#[test]
fn failed_assertion_stops_only_its_own_design() {
    let (mut failing, mut healthy) = (fixture(1), fixture(1));
    failing.tick().unwrap();
    set(&mut failing, "forbidden_i", 1);
    set(&mut failing, "tiny_i", 9);
    let error = failing.tick().unwrap_err().to_string();
    for part in ["cycle 1:", "fixture.sv:", "forbidden with tiny_i = 9"] {
        assert!(error.contains(part), "{error}");
    }
    set(&mut failing, "forbidden_i", 0);
    assert_eq!(failing.tick().unwrap_err().to_string(), error);
    healthy.tick().unwrap();
}

#[test]
fn design_keeps_running_on_another_thread() {
    let mut design = fixture(1);
    set(&mut design, "rst_i", 1);
    design.tick().unwrap();
    set(&mut design, "rst_i", 0);
    let design = thread::spawn(move || design.tick().map(|()| design)).join().unwrap().unwrap();
    assert_eq!(get(&design, "count_o"), 1);
}

#[test]
fn waveform_shows_each_cycle_from_its_rising_edge_up_to_the_unfinished_one() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let mut design = traced_fixture(file.path()).unwrap();
    for value in [10, 11] {
        set(&mut design, "wide_i", value);
        design.tick().unwrap();
    }
    set(&mut design, "wide_i", 12);
    design.settle().unwrap();
    drop(design);

    assert_eq!(changes(file.path(), "wide_i"), [(0, 10), (PERIOD_NS, 11), (2 * PERIOD_NS, 12)]);
    assert_eq!(changes(file.path(), "wide_o")[1..], [(4, 10), (8, 11)]);
    assert_eq!(changes(file.path(), "clk_i"), [(0, 1), (2, 0), (4, 1), (6, 0), (8, 1)]);
}

#[test]
fn waveform_holds_the_cycle_of_a_failed_assertion() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let mut design = traced_fixture(file.path()).unwrap();
    design.tick().unwrap();
    set(&mut design, "forbidden_i", 1);
    design.tick().unwrap_err();
    design.finish().unwrap();
    assert_eq!(changes(file.path(), "forbidden_i"), [(0, 0), (4, 1)]);
}

#[test]
fn waveform_in_a_missing_folder_is_an_error() {
    let folder = tempfile::tempdir().unwrap();
    assert!(matches!(traced_fixture(&folder.path().join("missing/a.vcd")), Err(Error::CreateVcd { .. })));
}

#[test]
#[cfg(target_os = "linux")]
fn waveform_on_a_full_disk_is_an_error() {
    let error = traced_fixture(Path::new("/dev/full")).unwrap().finish().unwrap_err().to_string();
    assert!(error.contains("cannot write the VCD"), "{error}");
}
