//! Finding a place of a document, such as `stages[2].inputs`, in its text.

use serde_saphyr::granit_parser::{Event, Parser};

/// Both count from 1, and the column counts characters.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Spot {
    pub line: usize,
    pub column: usize,
}

impl Spot {
    pub const START: Self = Self { line: 1, column: 1 };
}

/// Where a place is written.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Entry {
    /// Its key or, in a list, its start.
    pub key: Spot,
    /// Its value, if that is a single one on the key's line. Otherwise the key again.
    pub value: Spot,
}

/// The places of a YAML or JSON text, as far as it can be parsed.
pub struct Outline {
    /// The first is the whole document.
    nodes: Vec<Node>,
}

struct Node {
    entry: Entry,
    /// None in a list.
    key: Option<String>,
    children: Vec<usize>,
}

/// A list or a map that the parser is in.
struct Holder {
    node: usize,
    is_map: bool,
    /// The entry whose key has been read, and whose value comes next.
    waiting: Option<usize>,
}

impl Outline {
    pub fn of(text: &str) -> Self {
        let (mut outline, mut holders) = (Self { nodes: Vec::new() }, Vec::<Holder>::new());
        for (event, span) in Parser::new_from_str(text.trim_start_matches('\u{feff}')).map_while(Result::ok) {
            let scalar = match &event {
                Event::Scalar { value, .. } => Some(&**value),
                Event::Alias { .. } | Event::MappingStart { .. } | Event::SequenceStart { .. } => None,
                Event::MappingEnd { .. } | Event::SequenceEnd { .. } => {
                    holders.pop();
                    continue;
                }
                _ => continue,
            };
            let spot = Spot { line: span.start.line(), column: span.start.col() + 1 };
            let node = outline.note(holders.last_mut(), spot, scalar);
            if matches!(event, Event::MappingStart { .. } | Event::SequenceStart { .. }) {
                holders.push(Holder { node, is_map: matches!(event, Event::MappingStart { .. }), waiting: None });
            }
        }
        outline
    }

    pub fn find(&self, place: &str) -> Option<Entry> {
        self.descend(place).filter(|(_, rest)| rest.is_empty()).map(|(entry, _)| entry)
    }

    /// The place itself or, if it is not written, the key of the nearest one around it.
    pub fn nearest(&self, place: &str) -> Entry {
        match self.descend(place) {
            Some((entry, "")) => entry,
            Some((entry, _)) => Entry { value: entry.key, ..entry },
            None => Entry { key: Spot::START, value: Spot::START },
        }
    }

    /// Gives the node that a key, a value or an item belongs to.
    fn note(&mut self, holder: Option<&mut Holder>, spot: Spot, scalar: Option<&str>) -> usize {
        let (node, mut key) = (self.nodes.len(), None);
        if let Some(holder) = holder {
            if let Some(keyed) = holder.waiting.take() {
                let entry = &mut self.nodes[keyed].entry;
                if scalar.is_some() && spot.line == entry.key.line {
                    entry.value = spot;
                }
                return keyed;
            }
            self.nodes[holder.node].children.push(node);
            holder.waiting = holder.is_map.then_some(node);
            key = holder.is_map.then(|| scalar.unwrap_or_default().to_owned());
        }
        self.nodes.push(Node { entry: Entry { key: spot, value: spot }, key, children: Vec::new() });
        node
    }

    /// Goes down as far as the text does, and gives what is left of the place.
    fn descend<'a>(&self, place: &'a str) -> Option<(Entry, &'a str)> {
        let (mut node, mut rest) = (self.nodes.first()?, place);
        while let Some(step) = self.step(node, rest) {
            (node, rest) = step;
        }
        Some((node.entry, rest))
    }

    fn step<'a>(&self, node: &Node, place: &'a str) -> Option<(&Node, &'a str)> {
        let mut children = node.children.iter().map(|&child| &self.nodes[child]);
        if let Some((index, rest)) = place.strip_prefix('[').and_then(|place| place.split_once(']')) {
            return Some((children.nth(index.parse().ok()?).filter(|item| item.key.is_none())?, rest));
        }
        // A key may hold dots itself, so the longest that fits is the one.
        let place = Some(place.strip_prefix('.').unwrap_or(place)).filter(|place| !place.is_empty())?;
        let fitting = children.filter_map(|child| Some((child, place.strip_prefix(child.key.as_ref()?)?)));
        fitting.filter(|(_, rest)| rest.is_empty() || rest.starts_with(['.', '['])).min_by_key(|(_, rest)| rest.len())
    }
}
