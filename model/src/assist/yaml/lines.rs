//! Finding a place of the document in its text.

use serde_saphyr::granit_parser::{Event, Parser};

use crate::assist::lies_within;

/// A list or a map that the parser is in.
struct Holder {
    place: String,
    is_map: bool,
    /// How many nodes it has had. In a map, every second one is a key.
    nodes: usize,
    key: String,
}

/// The line, from 1, of a place such as `stages[2].inputs`, or else of the nearest one around it.
pub fn line_of(text: &str, place: &str) -> usize {
    let mut holders: Vec<Holder> = Vec::new();
    let (mut best, mut line) = (0, 1);
    for (event, span) in Parser::new_from_str(text).map_while(Result::ok) {
        let scalar = match &event {
            Event::Scalar { value, .. } => &**value,
            Event::Alias { .. } | Event::MappingStart { .. } | Event::SequenceStart { .. } => "",
            Event::MappingEnd { .. } | Event::SequenceEnd { .. } => {
                holders.pop();
                continue;
            }
            _ => continue,
        };
        let own = holders.last_mut().map(|holder| holder.place_of_next(scalar)).unwrap_or_default();
        if own.len() > best && lies_within(place, &own) {
            (best, line) = (own.len(), span.start.line());
        }
        if matches!(event, Event::MappingStart { .. } | Event::SequenceStart { .. }) {
            let is_map = matches!(event, Event::MappingStart { .. });
            holders.push(Holder { place: own, is_map, nodes: 0, key: String::new() });
        }
    }
    line
}

impl Holder {
    /// A key and its value have the same place.
    fn place_of_next(&mut self, scalar: &str) -> String {
        let at = self.nodes;
        self.nodes += 1;
        if !self.is_map {
            return format!("{}[{at}]", self.place);
        }
        if at.is_multiple_of(2) {
            scalar.clone_into(&mut self.key);
        }
        if self.place.is_empty() { self.key.clone() } else { format!("{}.{}", self.place, self.key) }
    }
}
