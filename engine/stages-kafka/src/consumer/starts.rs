//! Where reading starts in the partitions that an origin is given.

use std::time::Duration;

use rdkafka::consumer::{Consumer, ConsumerContext};
use rdkafka::error::KafkaResult;
use rdkafka::{Offset as Mark, TopicPartitionList};

use super::offset::{Offset, Partition};
use super::reading::Start;

/// How far back a preview looks in each partition when there is nothing new.
const NEWEST: i64 = 10;

/// What the cluster says of a partition.
#[derive(Debug, Clone)]
pub struct Facts {
    pub partition: Partition,
    pub committed: Option<i64>,
    pub oldest: i64,
    /// The offset that the next message to be written will have.
    pub end: i64,
    /// The first message at or after the time that was asked about.
    at_time: Option<i64>,
}

pub fn list_of<'a>(marks: impl IntoIterator<Item = (&'a Partition, Mark)>) -> KafkaResult<TopicPartitionList> {
    let mut list = TopicPartitionList::new();
    for ((topic, number), mark) in marks {
        list.add_partition(topic, *number).set_offset(mark)?;
    }
    Ok(list)
}

impl Facts {
    /// It blocks. However many partitions there are, it asks each broker at most four times.
    pub fn ask<C: ConsumerContext>(
        client: &impl Consumer<C>,
        partitions: &[Partition],
        time: Option<i64>,
        timeout: Duration,
    ) -> KafkaResult<Vec<Self>> {
        if partitions.is_empty() {
            return Ok(Vec::new());
        }
        let all = |mark| list_of(partitions.iter().map(|partition| (partition, mark)));
        let marks = |list: TopicPartitionList| {
            list.elements().iter().try_for_each(|element| element.error()).map(|()| list.to_topic_map())
        };
        let search = |mark| marks(client.offsets_for_times(all(mark)?, timeout)?);
        let committed = marks(client.committed_offsets(all(Mark::Invalid)?, timeout)?)?;
        let (oldest, end) = (search(Mark::Beginning)?, search(Mark::End)?);
        let at_time = time.map(|time| search(Mark::Offset(time))).transpose()?.unwrap_or_default();
        let facts = |partition: &Partition| {
            let [committed, oldest, end, at_time] = [&committed, &oldest, &end, &at_time]
                .map(|marks| marks.get(partition).and_then(|mark| mark.to_raw()).filter(|offset| *offset >= 0));
            Self {
                partition: partition.clone(),
                committed,
                oldest: oldest.unwrap_or(0),
                end: end.unwrap_or(0),
                at_time,
            }
        };
        Ok(partitions.iter().map(facts).collect())
    }

    /// The checkpoint is ahead of the group after a crash, and the group of the checkpoint once another member has had
    /// the partition. Everything before either has been written.
    pub fn resumption(&self, offset: &Offset) -> Option<i64> {
        match offset.next.get(&self.partition.0, self.partition.1) {
            Some(given) if offset.overrides_group => Some(given),
            ours => ours.max(self.committed),
        }
    }

    pub fn first(&self, start: Start) -> Option<i64> {
        match start {
            Start::Earliest => Some(self.oldest),
            Start::Latest => Some(self.end),
            Start::Timestamp => Some(self.at_time.unwrap_or(self.end)),
            Start::Fail => None,
        }
    }

    pub fn newest(&self) -> i64 {
        self.oldest.max(self.end - NEWEST)
    }
}
