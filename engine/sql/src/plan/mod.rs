//! The relational plan: a graph of operations on rows, whose expressions are already in the back end's dialect.

mod render;

use std::sync::{Arc, OnceLock};

use crate::dialect::Dialect;

/// Cheap to clone.
#[derive(Clone)]
pub struct Relation {
    node: Arc<Node>,
    pub dialect: Dialect,
    /// Of a table or a query, these are known only once the back end has been asked.
    pub names: Vec<String>,
    pub layout: Layout,
}

struct Node {
    operation: Operation,
    /// The stage whose output it is.
    label: OnceLock<String>,
}

/// What a destination is to keep to. SQL lets a subquery's order go, so it is carried to the end beside the plan.
#[derive(Clone, Default)]
pub struct Layout {
    pub order: Vec<SortKey>,
    /// If this is set, the order holds within each partition.
    pub partitions: Option<u32>,
    /// The columns that tell its rows apart, if a stage has said so.
    pub identity: Vec<String>,
}

#[derive(Clone)]
pub struct SortKey {
    pub column: String,
    pub is_descending: bool,
    pub has_nulls_first: bool,
}

/// A column of a result.
#[derive(Clone)]
pub struct Item {
    pub sql: String,
    pub name: String,
}

pub enum Operation {
    /// `is_passing` if it or its filter means something only during this run.
    Table {
        name: String,
        filter: Option<String>,
        is_passing: bool,
    },
    /// A temporary table that holds the rows of `source`.
    Kept {
        table: String,
        source: Relation,
    },
    Query {
        parts: Vec<QueryPart>,
    },
    /// Each item reads the cells of a row as `c1`, `c2` and so on.
    Values {
        rows: Vec<Vec<String>>,
        items: Vec<Item>,
    },
    Select {
        input: Relation,
        modifier: String,
        items: Option<Vec<Item>>,
        filter: Option<String>,
    },
    Aggregate {
        input: Relation,
        items: Vec<Item>,
        grouping: Option<String>,
    },
    /// The condition and the items call its sides [`LEFT`] and [`RIGHT`].
    Join {
        left: Relation,
        right: Relation,
        kind: JoinKind,
        condition: String,
        items: Vec<Item>,
    },
    Combine {
        inputs: Vec<Relation>,
        operator: &'static str,
    },
}

pub enum QueryPart {
    Sql(String),
    Input(Relation),
}

#[derive(Clone, Copy, PartialEq, Eq, millrace_stage::Choice)]
pub enum JoinKind {
    Inner,
    #[choice(label = "Left outer")]
    Left,
    #[choice(label = "Right outer")]
    Right,
    #[choice(label = "Full outer")]
    Full,
    Cross,
    #[choice(label = "Left semi: left rows with a match")]
    LeftSemi,
    #[choice(label = "Left anti: left rows without a match")]
    LeftAnti,
    #[choice(label = "Right semi: right rows with a match")]
    RightSemi,
    #[choice(label = "Right anti: right rows without a match")]
    RightAnti,
}

pub const LEFT: &str = "l";
pub const RIGHT: &str = "r";

/// A column of one side of a join.
pub fn of_side(side: &str, name: &str, dialect: Dialect) -> String {
    format!("{side}.{}", dialect.name(name))
}

/// The condition that both sides of a join have the same values in these columns.
pub fn matching(keys: &[String], dialect: Dialect) -> String {
    let equal = |key: &String| format!("{} = {}", of_side(LEFT, key, dialect), of_side(RIGHT, key, dialect));
    keys.iter().map(equal).collect::<Vec<_>>().join(" AND ")
}

impl Item {
    pub fn new(sql: impl Into<String>, name: impl Into<String>) -> Self {
        Self { sql: sql.into(), name: name.into() }
    }
}

impl SortKey {
    pub fn rising(column: &str) -> Self {
        Self { column: column.to_owned(), is_descending: false, has_nulls_first: true }
    }

    pub fn falling(column: &str) -> Self {
        Self { column: column.to_owned(), is_descending: true, has_nulls_first: false }
    }
}

impl Relation {
    pub fn new(dialect: Dialect, operation: Operation) -> Self {
        let names = match &operation {
            Operation::Table { .. } | Operation::Query { .. } => Vec::new(),
            Operation::Kept { source: input, .. } | Operation::Select { input, items: None, .. } => input.names.clone(),
            Operation::Combine { inputs, .. } => inputs[0].names.clone(),
            Operation::Values { items, .. }
            | Operation::Select { items: Some(items), .. }
            | Operation::Aggregate { items, .. }
            | Operation::Join { items, .. } => items.iter().map(|item| item.name.clone()).collect(),
        };
        Self { node: Arc::new(Node { operation, label: OnceLock::new() }), dialect, names, layout: Layout::default() }
    }

    pub fn table(dialect: Dialect, name: String) -> Self {
        Self::new(dialect, Operation::Table { name, filter: None, is_passing: false })
    }

    /// Names its step in the SQL, unless that has a name.
    pub fn label(&self, label: &str) {
        self.node.label.get_or_init(|| label.to_owned());
    }

    /// A column as it is.
    pub fn item(&self, name: &str) -> Item {
        Item::new(self.dialect.name(name), name)
    }

    pub fn items(&self) -> Vec<Item> {
        self.names.iter().map(|name| self.item(name)).collect()
    }

    /// The layout follows the columns that pass unchanged.
    #[must_use]
    pub fn select(&self, items: Vec<Item>) -> Self {
        let renamed = |name: &String| Some(items.iter().find(|it| it.sql == self.dialect.name(name))?.name.clone());
        let moved = |key: &SortKey| Some(SortKey { column: renamed(&key.column)?, ..*key });
        let layout = Layout {
            order: self.layout.order.iter().map_while(moved).collect(),
            identity: self.layout.identity.iter().map(renamed).collect::<Option<_>>().unwrap_or_default(),
            ..self.layout
        };
        self.selection("", Some(items), None).laid_out(layout)
    }

    /// Each item takes the place of the column of its name, or else follows the others.
    #[must_use]
    pub fn with(&self, changes: impl IntoIterator<Item = Item>) -> Self {
        let mut items = self.items();
        for change in changes {
            match items.iter_mut().find(|item| self.dialect.are_same(&item.name, &change.name)) {
                Some(item) => *item = change,
                None => items.push(change),
            }
        }
        self.select(items)
    }

    #[must_use]
    pub fn only<'a>(&self, names: impl IntoIterator<Item = &'a String>) -> Self {
        self.select(names.into_iter().map(|name| self.item(name)).collect())
    }

    #[must_use]
    pub fn filter(&self, condition: impl Into<String>) -> Self {
        self.selection("", None, Some(condition.into()))
    }

    /// With `DISTINCT`, or a hint.
    #[must_use]
    pub fn modified(&self, modifier: &str) -> Self {
        self.selection(modifier, None, None)
    }

    #[must_use]
    pub fn laid_out(self, layout: Layout) -> Self {
        Self { layout, ..self }
    }

    #[must_use]
    pub fn aggregate(&self, items: Vec<Item>, grouping: Option<String>) -> Self {
        Self::new(self.dialect, Operation::Aggregate { input: self.clone(), items, grouping })
    }

    #[must_use]
    pub fn join(&self, right: &Self, kind: JoinKind, condition: String, items: Vec<Item>) -> Self {
        Self::new(self.dialect, Operation::Join { left: self.clone(), right: right.clone(), kind, condition, items })
    }

    /// By position.
    pub fn combine(inputs: Vec<Self>, operator: &'static str) -> Self {
        Self::new(inputs[0].dialect, Operation::Combine { inputs, operator })
    }

    /// What stands in the parentheses after `OVER`.
    pub fn window(&self, partition: &[String], order: &[SortKey]) -> String {
        let partition = (!partition.is_empty()).then(|| format!("PARTITION BY {}", self.dialect.names(partition)));
        let order = (!order.is_empty()).then(|| format!("ORDER BY {}", self.sort_keys(order)));
        partition.into_iter().chain(order).collect::<Vec<_>>().join(" ")
    }

    /// Adds a column that numbers the rows of each partition from 1: by `order`, and then as they arrive.
    #[must_use]
    pub fn numbered(&self, name: &str, partition: &[String], order: &[SortKey], is_latest_first: bool) -> Self {
        let arrival = "millrace_arrival";
        let arrived = self.with([Item::new(self.dialect.arrival(), arrival)]);
        let earlier = self.layout.order.iter().cloned().chain([SortKey::rising(arrival)]).map(|key| SortKey {
            is_descending: key.is_descending != is_latest_first,
            has_nulls_first: key.has_nulls_first != is_latest_first,
            ..key
        });
        let window = self.window(partition, &order.iter().cloned().chain(earlier).collect::<Vec<_>>());
        arrived.select(
            self.items().into_iter().chain([Item::new(format!("ROW_NUMBER() OVER ({window})"), name)]).collect(),
        )
    }

    /// The first row of each partition, as [`Self::numbered`] counts.
    #[must_use]
    pub fn first_of_each(&self, partition: &[String], order: &[SortKey], is_latest_first: bool) -> Self {
        let place = "millrace_place";
        let numbered = self.numbered(place, partition, order, is_latest_first);
        numbered.filter(format!("{} = 1", self.dialect.name(place))).only(&self.names)
    }

    fn selection(&self, modifier: &str, items: Option<Vec<Item>>, filter: Option<String>) -> Self {
        let operation = Operation::Select { input: self.clone(), modifier: modifier.to_owned(), items, filter };
        Self::new(self.dialect, operation).laid_out(self.layout.clone())
    }
}
