//! The Yosys scripts, from the staged RTL to a flat netlist or to plain Verilog.

use std::cmp::Reverse;
use std::path::Path;
use std::sync::Mutex;
use std::{fs, thread};

use crate::elaboration::Elaboration;
use crate::netlist::Netlist;
use crate::yosys::Yosys;
use crate::{ENGINE, Error, Settings, file_list};

/// Modules that one run of Yosys maps. It does not follow the number of processors, so neither do the figures.
const MODULES_PER_RUN: usize = 32;

/// Yosys, at work in a folder where the RTL has been staged.
pub(crate) struct Flow<'a> {
    pub yosys: &'a Yosys,
    pub settings: &'a Settings,
    pub folder: &'a Path,
}

impl Flow<'_> {
    pub(crate) fn synthesise(&self) -> Result<(Elaboration, Netlist), Error> {
        let elaboration = self.elaborate()?;
        let (names, design) = (self.read("modules")?, self.read("design.il")?);
        let mut modules: Vec<_> = names.lines().filter_map(|line| line.strip_prefix("  ")).collect();
        // Dealt out by the length of their text, the largest go to different runs.
        let texts: Vec<_> = design.split("\nmodule ").collect();
        let is_of = |text: &str, module| text.lines().next().is_some_and(|line| line.ends_with(module));
        modules.sort_by_cached_key(|&module| {
            Reverse(texts.iter().find(|text| is_of(text, module)).map(|text| text.len()))
        });
        let parts = modules.len().div_ceil(MODULES_PER_RUN);
        in_parallel(parts, |part| {
            let others = modules.iter().enumerate().filter(|(number, _)| number % parts != part);
            self.map(part, others.map(|(_, &module)| module))
        })?;
        Ok((elaboration, self.join(parts)?))
    }

    /// The design as one flat module of Verilog-2005.
    pub(crate) fn verilog(&self) -> Result<String, Error> {
        let script = [
            &self.read_rtl(self.settings.qps),
            "setattr -mod -unset keep_hierarchy",
            "flatten",
            "delete t:$scopeinfo",
            "opt -fast",
            "wreduce",
            "memory -nomap",
            "opt -fast",
            // Verilog has no operators for these.
            "bwmuxmap",
            "opt_clean -purge",
            "write_verilog -noattr plain.v",
        ];
        self.yosys.run(self.folder, "verilog", &script)?;
        self.read("plain.v")
    }

    /// Leaves `design.il`, in which each module is to be mapped on its own, and their names in `modules`.
    fn elaborate(&self) -> Result<Elaboration, Error> {
        let Settings { top, flatten, .. } = self.settings;
        // `%M` steps from a module to the modules that it instantiates.
        let kept = match flatten {
            true => format!("{top} {top} %d"),
            false => format!("{top} %M {top} %M %M %u {ENGINE}$* %M %M %u"),
        };
        let script = [
            &self.read_rtl(self.settings.other_qps()),
            "tee -q -o other_memories dump -m m:*",
            "design -reset",
            &self.read_rtl(self.settings.qps),
            "tee -q -o memories dump -m m:*",
            &format!("setattr -mod -set keep_hierarchy 1 {kept}"),
            &format!("tee -q -o instances ls {kept}"),
            "flatten",
            &format!("hierarchy -top {top}"),
            "tee -q -o modules ls",
            "write_rtlil design.il",
        ];
        self.yosys.run(self.folder, "elaborate", &script)?;
        Ok(Elaboration::parse(
            &self.read("instances")?,
            &self.read("memories")?,
            &self.read("other_memories")?,
        ))
    }

    /// Maps all modules but `others`.
    fn map<'m>(&self, part: usize, others: impl Iterator<Item = &'m str>) -> Result<(), Error> {
        let script = [
            "read_rtlil design.il",
            &others.map(|module| format!("blackbox {module}\n")).collect::<String>(),
            // The first and last steps of synth_xilinx would drop every module that the top no longer reaches.
            "setattr -mod -unset top",
            "read_verilog -lib -specify +/xilinx/cells_sim.v",
            "read_verilog -lib +/xilinx/cells_xtra.v",
            "synth_xilinx -family xcup -nodsp -uram -noiopad -noclkbuf -run prepare:check",
            "select *",
            &format!("write_rtlil -selected part{part}.il"),
        ];
        self.yosys.run(self.folder, &format!("part{part}"), &script)
    }

    fn join(&self, parts: usize) -> Result<Netlist, Error> {
        let script = [
            "read_verilog -lib -nowb +/xilinx/cells_sim.v +/xilinx/cells_xtra.v",
            &(0..parts).map(|part| format!("read_rtlil part{part}.il\n")).collect::<String>(),
            &format!("hierarchy -purge_lib -top {}", self.settings.top),
            "setattr -mod -unset keep_hierarchy",
            "flatten",
            "delete t:$scopeinfo",
            "opt_clean",
            // This only makes the netlist smaller.
            "setattr -unset src -unset hdlname -unset module_not_derived",
            "write_json netlist.json",
        ];
        self.yosys.run(self.folder, "join", &script)?;
        Netlist::read(&self.folder.join("netlist.json"), &self.settings.top)
    }

    fn read_rtl(&self, qps: u32) -> String {
        let Settings { top, bitmap, .. } = self.settings;
        let flags = "-j1 --best-effort-hierarchy --ignore-assertions";
        format!("read_slang {flags} -G QPS={qps} -G BITMAP={bitmap} --top {top} -F {}", file_list::NAME)
    }

    fn read(&self, name: &str) -> Result<String, Error> {
        let path = self.folder.join(name);
        fs::read_to_string(&path).map_err(Error::io(&path))
    }
}

/// Does `work` for each number below `count`, on as many threads as there are processors.
fn in_parallel(count: usize, work: impl Fn(usize) -> Result<(), Error> + Sync) -> Result<(), Error> {
    let numbers = Mutex::new(0..count);
    let next = || numbers.lock().ok()?.next();
    thread::scope(|scope| {
        let threads = 0..thread::available_parallelism().map_or(1, usize::from).min(count);
        let threads: Vec<_> =
            threads.map(|_| scope.spawn(|| std::iter::from_fn(next).try_for_each(&work))).collect();
        threads
            .into_iter()
            .try_for_each(|thread| thread.join().unwrap_or_else(|cause| std::panic::resume_unwind(cause)))
    })
}
