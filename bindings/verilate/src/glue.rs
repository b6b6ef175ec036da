//! Writes the C++ that ties each generated class to `cpp/model.h`.

use anyhow::{Context, Result, ensure};

use crate::designs::Design;

/// The function that makes an instance of `design`, whose class is declared in `header`.
pub fn factory(design: &Design, header: &str) -> Result<String> {
    let class = design.class();
    let mut ports = header.lines().filter_map(Port::parse).collect::<Vec<_>>();
    ports.sort_by_key(|port| port.name);

    // Corundum's names have no suffix.
    let find = |name| ports.iter().position(|port| port.name.trim_end_matches("_i") == name);
    ensure!(find("rst").is_some(), "`{}` has no port rst_i", design.top);
    let clock = find("clk").with_context(|| format!("`{}` has no port clk_i", design.top))?;
    let clock = ports.remove(clock).name;

    let pins: String = ports.iter().map(Port::pin).collect();
    let traced = design.is_traced();
    Ok(format!(
        r#"#include "{class}.h"
#include "model.h"

plait::Model* make_{class}(VerilatedContext& context) {{
  auto* model = new plait::ModelOf<{class}, {traced}>(context);
  auto& top = model->top;
  model->clock = &top.{clock};
  const plait::Pin pins[] = {{
{pins}  }};
  model->pins.assign(std::begin(pins), std::end(pins));
  return model;
}}
"#
    ))
}

/// The table of every design's factory.
pub fn catalogue(designs: &[Design]) -> String {
    let declare = |design: &Design| format!("plait::Model* make_{}(VerilatedContext&);\n", design.class());
    let list = |design: &Design| {
        format!("  {{\"{}\", {}, make_{}}},\n", design.name, design.is_traced(), design.class())
    };
    let declarations: String = designs.iter().map(declare).collect();
    let rows: String = designs.iter().map(list).collect();
    format!(
        "#include \"model.h\"\n\n{declarations}\nconst std::vector<plait::Build> plait::CATALOGUE = {{\n{rows}}};\n"
    )
}

/// Adds another crate's design to those of that table when the program starts.
pub fn entry(design: &Design) -> String {
    let (name, class, traced) = (&design.name, design.class(), design.is_traced());
    format!(
        r#"#include "guests.hpp"

plait::Model* make_{class}(VerilatedContext&);
static const bool added = (plait::guests().push_back({{"{name}", {traced}, make_{class}}}), true);
"#
    )
}

struct Port<'a> {
    name: &'a str,
    is_input: bool,
    width: u32,
}

impl<'a> Port<'a> {
    /// Reads a declaration such as `VL_INW(&data_i,511,0,16);`.
    fn parse(line: &'a str) -> Option<Self> {
        let (kind, arguments) = line.trim().strip_prefix("VL_")?.split_once("(&")?;
        let mut arguments = arguments.split([',', ')']);
        let name = arguments.next()?;
        let (msb, lsb): (i32, i32) = (arguments.next()?.parse().ok()?, arguments.next()?.parse().ok()?);
        Some(Self { name, is_input: kind.starts_with("IN"), width: msb.abs_diff(lsb) + 1 })
    }

    fn pin(&self) -> String {
        let Self { name, is_input, width } = self;
        format!("    {{\"{name}\", {is_input}, {width}, &top.{name}, sizeof top.{name}}},\n")
    }
}
