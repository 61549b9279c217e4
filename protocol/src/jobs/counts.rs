//! How many records a run has moved.

use std::iter::Sum;
use std::ops::{Add, AddAssign};

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// Of the current run, or else the last.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct JobMetrics {
    /// The run's number. Counts start from 0 when it changes.
    pub run: i64,
    /// Over all instances.
    pub counts: Counts,
    pub instances: Vec<InstanceCounts>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct InstanceCounts {
    pub instance: u32,
    /// When they were reported. A rate is the difference of two counts over the difference of their times.
    pub reported_at: Option<i64>,
    pub counts: Counts,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Counts {
    pub records: Totals,
    /// By stage id.
    pub stages: IndexMap<String, StageCounts>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Totals {
    /// Read by the origin, bad records included.
    pub input: u64,
    /// Accepted by destinations.
    pub output: u64,
    /// Sent to error by any stage.
    pub error: u64,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct StageCounts {
    pub input: u64,
    /// Passed on or, by a destination, written.
    pub output: u64,
    pub error: u64,
    /// Bad records that the stage's policy dropped.
    pub discarded: u64,
    /// For each of the stage's outputs, in order.
    pub outputs: Vec<u64>,
    pub busy_nanos: u64,
}

impl Totals {
    /// What has been added since `earlier`.
    pub fn since(self, earlier: Self) -> Self {
        Self {
            input: self.input.saturating_sub(earlier.input),
            output: self.output.saturating_sub(earlier.output),
            error: self.error.saturating_sub(earlier.error),
        }
    }
}

impl Add for Totals {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            input: self.input.saturating_add(other.input),
            output: self.output.saturating_add(other.output),
            error: self.error.saturating_add(other.error),
        }
    }
}

impl Sum for Totals {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), Add::add)
    }
}

impl AddAssign<&Self> for StageCounts {
    fn add_assign(&mut self, other: &Self) {
        self.outputs.resize(self.outputs.len().max(other.outputs.len()), 0);
        let own = [&mut self.input, &mut self.output, &mut self.error, &mut self.discarded, &mut self.busy_nanos];
        let added = [other.input, other.output, other.error, other.discarded, other.busy_nanos];
        for (own, added) in own.into_iter().zip(added).chain(self.outputs.iter_mut().zip(other.outputs.iter().copied()))
        {
            *own = own.saturating_add(added);
        }
    }
}

impl<'a> Sum<&'a Counts> for Counts {
    fn sum<I: Iterator<Item = &'a Counts>>(parts: I) -> Self {
        let mut sum = Self::default();
        for part in parts {
            sum.records = sum.records + part.records;
            for (stage, counts) in &part.stages {
                *sum.stages.entry(stage.clone()).or_default() += counts;
            }
        }
        sum
    }
}
