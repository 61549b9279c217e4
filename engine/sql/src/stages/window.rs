//! The Window and Rank processors.

use millrace_stage::{About, Choice, Form, Role, json};

use super::sort::{Key, sort_keys};
use crate::fault::{Fault, Result};
use crate::plan::Item;
use crate::planner::Planner;
use crate::stage::{Planned, SqlStage, about};
use crate::stream::Stream;
use crate::text::ColumnName;

/// Gives each row values from the rows around it, such as a running total or the value before.
///
/// Unlike Aggregate, it keeps every row.
#[derive(Form)]
pub struct Window {
    #[setting(flatten, tab = "Window")]
    over: Over,
    /// The rows that a sum and its like take in.
    #[setting(default = "partition")]
    frame: Frame,
    /// How many rows before this one.
    #[setting(default = 1, when(frame = "moving"))]
    preceding: u32,
    /// How many after it.
    #[setting(default = 0, when(frame = "moving"))]
    following: u32,
    /// Each gives a column.
    #[setting(required, default = [json!({"column": "", "output": ""})])]
    functions: Vec<Calculation>,
}

#[derive(Form)]
struct Over {
    /// Rows that are alike in these are taken together. With none, all the rows are.
    partition_by: Vec<ColumnName>,
    /// The order within each partition.
    order_by: Vec<Key>,
}

#[derive(Clone, Copy, PartialEq, Choice)]
enum Frame {
    #[choice(label = "The whole partition")]
    Partition,
    #[choice(label = "From its first row to this one")]
    Running,
    #[choice(label = "A number of rows around this one")]
    Moving,
}

#[derive(Form)]
struct Calculation {
    /// What is worked out.
    #[setting(default = "sum")]
    function: Function,
    /// What it is worked out of.
    #[setting(required, example = "total")]
    column: ColumnName,
    /// How many rows away.
    #[setting(default = 1, min = 1, when(function = ["lag", "lead"]))]
    distance: u32,
    /// The name of the result.
    #[setting(required, example = "running_total")]
    output: String,
}

#[derive(Clone, Copy, PartialEq, Choice)]
enum Function {
    Count,
    Sum,
    Average,
    #[choice(label = "Minimum")]
    Min,
    #[choice(label = "Maximum")]
    Max,
    First,
    Last,
    #[choice(label = "Lag: an earlier row's value")]
    Lag,
    #[choice(label = "Lead: a later row's value")]
    Lead,
}

/// Numbers the rows of each partition in an order, and can keep only the first few.
///
/// Rows that tie share a rank, and a rank then skips where a dense rank does not.
#[derive(Form)]
pub struct Rank {
    #[setting(flatten, tab = "Rank")]
    over: Over,
    /// How the rows are numbered.
    #[setting(default = "rank")]
    function: Ranking,
    /// How many equal parts there are.
    #[setting(default = 4, min = 1, when(function = "tile"))]
    tiles: u32,
    /// The name of the result.
    #[setting(required, default = "rank")]
    output: String,
    /// Keeps the rows whose number is at most this. 0 keeps all.
    #[setting(default = 0, when(function = ["rank", "dense_rank", "row_number", "tile"]))]
    top: u32,
}

#[derive(Clone, Copy, Choice)]
enum Ranking {
    Rank,
    DenseRank,
    RowNumber,
    #[choice(label = "Tile: which of equal parts")]
    Tile,
    PercentRank,
    CumulativeDistribution,
}

impl Over {
    fn sql(&self, input: &Stream, needs_order: bool) -> Result<String> {
        if needs_order && self.order_by.is_empty() {
            return Err(Fault::at("order_by", "This needs an order. Name a column."));
        }
        Ok(input.relation.window(&input.names(&self.partition_by, "partition_by")?, &sort_keys(&self.order_by, input)?))
    }
}

impl SqlStage for Window {
    const ABOUT: About = about("window", "Window", Role::Processor, icondata_lu::LuPanelsTopLeft, &[]);
    const BLAMED: &'static str = "functions";

    fn plan(&self, inputs: &[Stream], _: &mut Planner) -> Result<Planned> {
        let input = &inputs[0];
        let frame = match self.frame {
            Frame::Partition if self.over.order_by.is_empty() => String::new(),
            Frame::Partition => " ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING".to_owned(),
            Frame::Running => " ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW".to_owned(),
            Frame::Moving => format!(" ROWS BETWEEN {} PRECEDING AND {} FOLLOWING", self.preceding, self.following),
        };
        let item = |(at, Calculation { function, column, distance, output }): (usize, &Calculation)| {
            let column = input.quoted(column, &format!("functions[{at}].column"))?;
            let (name, is_by_place) = match function {
                Function::Count => ("COUNT", false),
                Function::Sum => ("SUM", false),
                Function::Average => ("AVG", false),
                Function::Min => ("MIN", false),
                Function::Max => ("MAX", false),
                Function::First => ("FIRST_VALUE", true),
                Function::Last => ("LAST_VALUE", true),
                Function::Lag => ("LAG", true),
                Function::Lead => ("LEAD", true),
            };
            let over = self.over.sql(input, is_by_place || self.frame != Frame::Partition)?;
            let sql = match function {
                Function::Lag | Function::Lead => format!("{name}({column}, {distance}) OVER ({over})"),
                _ => format!("{name}({column}) OVER ({over}{frame})"),
            };
            Ok(Item::new(sql, input.output_name(output)))
        };
        Ok(input.relation.with(self.functions.iter().enumerate().map(item).collect::<Result<Vec<_>>>()?).into())
    }
}

impl SqlStage for Rank {
    const ABOUT: About = about("rank", "Rank", Role::Processor, icondata_lu::LuListOrdered, &[]);

    fn plan(&self, inputs: &[Stream], planner: &mut Planner) -> Result<Planned> {
        let call = match self.function {
            Ranking::Rank => "RANK()".to_owned(),
            Ranking::DenseRank => "DENSE_RANK()".to_owned(),
            Ranking::RowNumber => "ROW_NUMBER()".to_owned(),
            Ranking::Tile => format!("NTILE({})", self.tiles),
            Ranking::PercentRank => "PERCENT_RANK()".to_owned(),
            Ranking::CumulativeDistribution => "CUME_DIST()".to_owned(),
        };
        let (name, over) = (inputs[0].output_name(&self.output), self.over.sql(&inputs[0], true)?);
        let ranked = inputs[0].relation.with([Item::new(format!("{call} OVER ({over})"), &name)]);
        Ok(if self.top == 0 {
            ranked
        } else {
            ranked.filter(format!("{} <= {}", planner.dialect.name(&name), self.top))
        }
        .into())
    }
}
