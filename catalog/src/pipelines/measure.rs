//! A pipeline's progress and lag, from its connectors' offsets.

use veinway_connectors::replication::{Names, SourcePosition, counts};
use veinway_model::{PipelineMode, PipelineState, Reading};

use super::steer::{Sight, Steering};

impl Steering<'_> {
    /// Reads the progress and the lag, and returns the state that it is in if it is running.
    pub async fn measure(&mut self) -> Sight {
        let (connect, spec) = (&self.replication.connect, &*self.pipeline.spec);
        let names = Names::new(self.pipeline.id, spec);
        let [(_, source), (_, sink), (_, meter)] = names.connectors();
        let position = SourcePosition::of(&connect.offsets(&source).await?);
        let written = counts(&connect.offsets(&sink).await?);
        let produced = counts(&connect.offsets(&meter).await?);

        let heartbeats = produced.get(&names.heartbeat_topic()).copied().unwrap_or(0);
        let source_at = position.as_ref().and_then(|position| position.at);
        let mut reading = Reading { at: self.now, source_at, heartbeats, ..Default::default() };
        self.status.written.clear();
        for table in &spec.tables {
            let topic = names.topic(&table.from);
            let [written, produced] =
                [&written, &produced].map(|counts| counts.get(&topic).copied().unwrap_or(0));
            self.status.written.insert(table.from.to_string(), written);
            reading.written += written;
            // The sink may have saved its offsets later than the meter.
            reading.produced += produced.max(written);
        }
        let pending = reading.produced - reading.written;
        let state = match (position, spec.mode) {
            (None, PipelineMode::ChangesOnly) => PipelineState::Starting,
            (None | Some(SourcePosition { is_copying: true, .. }), _) => PipelineState::Copying,
            (_, PipelineMode::FullCopy) if pending == 0 && heartbeats > 0 => {
                PipelineState::Completed
            }
            (_, PipelineMode::FullCopy) => PipelineState::Copying,
            _ => PipelineState::Streaming,
        };
        let fresh_at = (state == PipelineState::Streaming).then(|| self.status.gauge.read(reading));
        self.status.lag_seconds =
            fresh_at.flatten().map(|at| (self.now.0 - at.0).max(0) / 1_000_000);
        self.status.pending = Some(pending);
        Ok(state)
    }
}
