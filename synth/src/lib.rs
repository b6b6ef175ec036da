//! Area and logic depth of the plait RTL on AMD UltraScale+, estimated with Yosys.
//!
//! [`synthesise`] gives a [`Report`], which prints as tables and serialises as JSON. A [`Budget`]
//! says whether it is good enough. `docs/synthesis.md` describes the method.

mod budget;
mod depth;
mod elaboration;
mod error;
mod file_list;
mod names;
mod netlist;
mod primitive;
mod report;
mod settings;
mod sources;
mod table;
mod yosys;

pub use budget::Budget;
pub use error::Error;
pub use report::{Area, LogicPath, Module, QpMemory, Report};
pub use settings::Settings;

use crate::yosys::Yosys;

/// Maps the RTL to UltraScale+ cells and measures the result. The whole engine takes minutes.
pub fn synthesise(settings: &Settings) -> Result<Report, Error> {
    settings.check()?;
    let yosys = Yosys::find()?;
    let folder = tempfile::tempdir().map_err(Error::io(&std::env::temp_dir()))?;
    sources::stage(settings.rtl.as_deref(), folder.path())?;

    let (elaboration, netlist) = yosys.synthesise(settings, folder.path())?;
    Report::new(settings, yosys.version(), &elaboration, &netlist)
}
