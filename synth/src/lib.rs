//! Area and logic depth of the plait RTL on AMD UltraScale+, estimated with Yosys.
//!
//! [`survey`] gives a [`Survey`], which prints as tables and serialises as JSON. A [`Budget`]
//! says whether it is good enough. `docs/synthesis.md` describes the method.

mod budget;
mod depth;
mod elaboration;
mod error;
mod file_list;
mod flow;
mod names;
mod netlist;
mod primitive;
mod report;
mod settings;
mod sources;
mod survey;
mod table;
mod yosys;

pub use budget::Budget;
pub use error::Error;
pub use report::{Area, LogicPath, Module, QpMemory, Report};
pub use settings::Settings;
pub use survey::Survey;

use crate::flow::Flow;
use crate::yosys::Yosys;

const ENGINE: &str = "plait_engine";

/// Maps the RTL to UltraScale+ cells and measures the result. The whole engine takes minutes.
pub fn survey(settings: &Settings) -> Result<Survey, Error> {
    with_flow(settings, |flow| {
        let (elaboration, netlist) = flow.synthesise()?;
        Survey::new(settings, flow.yosys.version(), &elaboration, &netlist)
    })
}

/// The [`Report`] of a [`survey`].
pub fn synthesise(settings: &Settings) -> Result<Report, Error> {
    survey(settings).map(|survey| survey.report)
}

/// The top module and all below it as one module of Verilog-2005, with its parameters fixed.
pub fn plain_verilog(settings: &Settings) -> Result<String, Error> {
    with_flow(settings, |flow| flow.verilog())
}

fn with_flow<T>(settings: &Settings, work: impl FnOnce(&Flow<'_>) -> Result<T, Error>) -> Result<T, Error> {
    settings.check()?;
    let yosys = Yosys::find()?;
    let folder = tempfile::tempdir().map_err(Error::io(&std::env::temp_dir()))?;
    sources::stage(settings.rtl.as_deref(), folder.path())?;
    work(&Flow { yosys: &yosys, settings, folder: folder.path() })
}
