use std::collections::{HashMap, VecDeque};

use crate::harness::{Fields, Unit, check, cycles, fields, phases};

const LATENCY: usize = 2;
const ENTRIES: [u16; 4] = [0, 1, 512, 1023];

fn entry(unit: &mut Unit, valid: bool) -> (u16, Fields) {
    let index = unit.pick(&ENTRIES);
    (index, fields().with("valid", 1, valid).with("index", 10, index))
}

#[test]
fn each_reader_that_is_granted_finds_the_region_last_loaded() {
    check("region_table", 32, phases(), |unit, phases| {
        let mut table = HashMap::<u16, Fields>::new();
        let mut under_way = VecDeque::from(vec![[None, None]; LATENCY]);
        for chances in cycles(&phases) {
            let [loads, responder, placer, gatherer] = unit.toss(chances);
            let mut ask = |port, asks| {
                let (index, ask) = entry(unit, asks);
                unit.set_fields(port, &ask);
                table.get(&index).filter(|_| asks).cloned()
            };
            let own = ask("responder_ask_i", responder);
            let shared = [ask("gatherer_ask_i", gatherer), ask("placer_ask_i", placer)];
            under_way.push_back([own, shared[usize::from(placer)].clone().filter(|_| !loads)]);

            let ((index, load), region) = (entry(unit, loads), unit.cargo("region", 246));
            unit.set_fields("load_i", &load.and(region.clone()));
            table.extend(loads.then_some((index, region)));

            unit.expect("placer_granted_o", !loads)?;
            unit.expect("gatherer_granted_o", !loads && !placer)?;
            let due = under_way.pop_front().into_iter().flatten();
            for (port, region) in ["responder_region_o", "walker_region_o"].into_iter().zip(due) {
                region.map_or(Ok(()), |region| unit.expect_fields(port, &region))?;
            }
            unit.tick()?;
        }
        Ok(())
    });
}
