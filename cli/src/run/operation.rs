//! The values of `--op` and `--mode`.

use clap::ValueEnum;
use plait_testbench::{Mode, Op};
use serde::Serialize;

/// What each message does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Operation {
    #[default]
    Write,
    WriteImm,
    Send,
    SendImm,
    Read,
    FetchAdd,
    CmpSwap,
}

impl Operation {
    pub fn op(self) -> Op {
        match self {
            Self::Write | Self::WriteImm => Op::Write,
            Self::Send | Self::SendImm => Op::Send,
            Self::Read => Op::Read,
            Self::FetchAdd => Op::FetchAdd,
            Self::CmpSwap => Op::CompareSwap,
        }
    }

    pub fn has_immediate(self) -> bool {
        matches!(self, Self::WriteImm | Self::SendImm)
    }
}

/// How each message travels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Transport {
    #[default]
    Multipath,
    Rc,
}

impl Transport {
    pub fn mode(self) -> Mode {
        match self {
            Self::Multipath => Mode::Multipath,
            Self::Rc => Mode::Rc,
        }
    }
}
