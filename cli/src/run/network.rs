//! The path and fault flags, of `plait run` and `plait exec`.

use plait_fabric::{Faults, Link, Rate, Time};
use plait_testbench::{Failure, Setup};

use crate::units::{count, probability, rate, time};

#[derive(Clone, Debug, Default, PartialEq, clap::Args)]
#[group(skip)]
pub struct Network {
    /// Parallel paths, up to 64 [default: 4]
    #[arg(long, value_name = "N", value_parser = count::<usize>, help_heading = "Network")]
    paths: Option<usize>,
    /// The paths' rates, from 100M to 1600G [default: 100G]
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = rate, help_heading = "Network")]
    path_rate: Option<Vec<Rate>>,
    /// The paths' delays, one way, up to 500us [default: 2us]
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = time, help_heading = "Network")]
    path_delay: Option<Vec<Time>>,
    /// The chance that a path loses a frame, in either direction [default: 0]
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = probability, help_heading = "Network")]
    loss: Option<Vec<f64>>,
    /// The chance that a frame arrives twice [default: 0]
    #[arg(long, value_name = "P", value_parser = probability, help_heading = "Network")]
    duplicate: Option<f64>,
    /// The chance that a bit of a frame flips [default: 0]
    #[arg(long, value_name = "P", value_parser = probability, help_heading = "Network")]
    corrupt: Option<f64>,
    /// Each frame takes from zero to this much longer, up to 500us [default: 0]
    #[arg(long, value_name = "TIME", value_parser = time, help_heading = "Network")]
    jitter: Option<Time>,
    /// A path, counted from 0, dies this long after the first doorbell; repeatable
    #[arg(long, value_name = "PATH@TIME", value_delimiter = ',', value_parser = failure, help_heading = "Network")]
    fail: Option<Vec<(usize, Time)>>,
}

impl Network {
    pub fn links(&self) -> Result<Vec<Link>, Failure> {
        let paths = self.paths.unwrap_or(Setup::default().paths.len());
        Setup::check_path_count(paths)?;
        let rates = for_each_path("path-rate", self.path_rate.as_deref(), Setup::PATH.rate, paths)?;
        let delays = for_each_path("path-delay", self.path_delay.as_deref(), Setup::PATH.delay, paths)?;
        let losses = for_each_path("loss", self.loss.as_deref(), 0.0, paths)?;
        let failures = self.fail.as_deref().unwrap_or_default();
        if let Some((path, _)) = failures.iter().find(|(path, _)| *path >= paths) {
            let reason = format!("there is no path {path}; they are numbered from 0 to {}", paths - 1);
            return Err(Failure::Invalid { name: "fail", reason });
        }
        let faults = |path: usize| Faults {
            loss: losses[path],
            corrupt: self.corrupt.unwrap_or(0.0),
            duplicate: self.duplicate.unwrap_or(0.0),
            jitter: self.jitter.unwrap_or_default(),
            fails_at: failures.iter().filter(|(failing, _)| *failing == path).map(|&(_, at)| at).min(),
        };
        Ok((0..paths)
            .map(|path| Link { rate: rates[path], delay: delays[path], faults: faults(path) })
            .collect())
    }
}

fn for_each_path<T: Copy>(
    name: &'static str,
    list: Option<&[T]>,
    default: T,
    paths: usize,
) -> Result<Vec<T>, Failure> {
    match list.unwrap_or(&[default]) {
        [all] => Ok(vec![*all; paths]),
        each if each.len() == paths => Ok(each.to_vec()),
        other => {
            let reason =
                format!("{} values for {paths} paths; give one, or one a path, or set --paths", other.len());
            Err(Failure::Invalid { name, reason })
        }
    }
}

fn failure(text: &str) -> Result<(usize, Time), String> {
    let (path, at) = text.split_once('@').ok_or("expected PATH@TIME, such as 0@500us")?;
    Ok((count(path)?, time(at)?))
}
