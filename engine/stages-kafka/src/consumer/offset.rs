//! What a checkpoint holds of an origin's place.

use std::collections::BTreeMap;

use millrace_stage::{Json, Upload, json};
use serde::{Deserialize, Serialize};

/// A topic, and a partition's number.
pub type Partition = (String, i32);

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Offset {
    /// With another group or cluster, the rest means nothing. A user need give neither.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub group: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cluster: Option<String>,
    pub next: Positions,
    /// A user gave it, so it holds even where the group has read further.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub overrides_group: bool,
}

/// The next message to read in each partition of each topic.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Positions(BTreeMap<String, BTreeMap<i32, i64>>);

impl Offset {
    pub fn accept(upload: Upload) -> Result<Json, String> {
        let Upload::Own(given) = upload else {
            return Err(
                "StreamSets keeps this origin's offsets in Kafka. Use its consumer group to carry on.".to_owned()
            );
        };
        let is_possible = |offset: &Self| offset.next.iter().all(|(_, partition, next)| partition >= 0 && next >= 0);
        match Self::deserialize(given).ok().filter(is_possible) {
            Some(offset) => Ok(json!(Self { next: offset.next, overrides_group: true, ..Self::default() })),
            None => {
                Err(r#"Give the next offset of each partition, as in {"next": {"orders": {"0": 120}}}."#.to_owned())
            }
        }
    }

    pub fn is_for(&self, group: &str, cluster: Option<&str>) -> bool {
        let clusters = self.cluster.as_deref().zip(cluster);
        self.group.as_ref().is_none_or(|ours| ours == group) && clusters.is_none_or(|(ours, theirs)| ours == theirs)
    }
}

impl Positions {
    pub fn get(&self, topic: &str, partition: i32) -> Option<i64> {
        self.0.get(topic)?.get(&partition).copied()
    }

    pub fn set(&mut self, topic: &str, partition: i32, next: i64) {
        match self.0.get_mut(topic) {
            Some(partitions) => _ = partitions.insert(partition, next),
            None => _ = self.0.insert(topic.to_owned(), [(partition, next)].into()),
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, i32, i64)> {
        let topics = self.0.iter();
        topics.flat_map(|(topic, partitions)| {
            partitions.iter().map(move |(&number, &next)| (topic.as_str(), number, next))
        })
    }
}
