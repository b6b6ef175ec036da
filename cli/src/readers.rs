//! This program's file readers, for `fuzz/`. Each reads as far as its command would before it starts to work.

use std::io::{self, Cursor};
use std::path::Path;

use crate::request::{self, Request};
use crate::{decode, run, sim, study};

/// As `plait decode` does.
pub fn capture(bytes: &[u8]) {
    decode::describe(Cursor::new(bytes.to_vec()), &mut io::sink());
}

/// As `plait run` and `plait sim` do, without opening the files that it names.
pub fn scenario(path: &Path) {
    let Ok(text) = request::read(path) else { return };
    drop(Request::<run::Flags>::parse("scenario", &text).map(|request| request.flags.trial()));
    drop(Request::<sim::Flags>::parse("scenario", &text).map(|request| sim::experiment(&request)));
}

/// As `plait study` does, without opening the files that it names.
pub fn study(path: &Path) {
    study::spell_out(path);
}
