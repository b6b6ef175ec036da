//! The topology files of HPCC, ConWeave and PowerTCP: counts, the switches' ids, then the links.

use plait_fabric::{Link, Topology};

use crate::Loaded;
use crate::error::{Flaw, refuse};
use crate::fields::{self, count, is_number, quoted, real};
use crate::text::Text;

pub(super) fn parse(text: &mut Text) -> Result<Loaded<Topology>, Flaw> {
    let first_words = text.words().take_while(|word| is_number(word)).count();
    let mut header = |what, limit| Ok::<_, Flaw>(count(word(text)?, what, limit)?);
    let nodes = header("the number of nodes", Topology::MAX_NODES)?;
    let switches = header("the number of switches", nodes)?;
    if first_words == 4 {
        header("PowerTCP's number of top-of-rack switches", switches)?;
    }
    let links = header("the number of links", Topology::MAX_LINKS)?;
    if switches == nodes {
        refuse!("the topology has no hosts: it declares {nodes} nodes and {switches} switches");
    }

    let mut is_switch = vec![false; nodes];
    for _ in 0..switches {
        let id = node(word(text)?, "a switch's id", nodes)?;
        if std::mem::replace(&mut is_switch[id], true) {
            refuse!("switch {id} is listed twice, or there are fewer than the {switches} declared");
        }
    }
    let mut topology = Topology::new(nodes, (0..nodes).filter(|&id| is_switch[id]))?;
    for number in 1..=links {
        join(text, &mut topology).map_err(|flaw| Flaw {
            reason: format!("link {number} of the {links} declared: {}", flaw.reason),
            ..flaw
        })?;
        text.count_record();
    }
    let assumptions = Vec::from_iter(text.surplus(links, "links", is_link)?);
    Ok(Loaded { value: topology, assumptions })
}

/// Line breaks mean nothing in this format. The word is empty at the end of the file.
fn word(text: &mut Text) -> Result<&str, Flaw> {
    Ok(text.next_word()?.unwrap_or_default())
}

fn node(word: &str, what: &str, nodes: usize) -> Result<usize, Flaw> {
    match count(word, what, usize::MAX)? {
        id if id < nodes => Ok(id),
        _ => refuse!("there is no node {}; the file declares {nodes}, numbered from 0", quoted(word)),
    }
}

fn join(text: &mut Text, topology: &mut Topology) -> Result<(), Flaw> {
    let a = node(word(text)?, "a node's id", topology.nodes())?;
    let line = text.number();
    let mut rest = || {
        let b = node(word(text)?, "a node's id", topology.nodes())?;
        let mut link = Link::new(fields::rate(word(text)?)?, fields::delay(word(text)?)?);
        link.faults.loss = real(word(text)?, "an error rate")?;
        Ok(topology.join(a, b, link)?)
    };
    // A link that lacks a field takes the next line's first word, so the fault is where it began.
    rest().map_err(|flaw: Flaw| Flaw { line: flaw.line.or(Some(line)), ..flaw })
}

fn is_link(line: &str) -> bool {
    let mut words = line.split_whitespace();
    words.by_ref().take(2).all(is_number) && words.next().is_some_and(|word| fields::rate(word).is_ok())
}
