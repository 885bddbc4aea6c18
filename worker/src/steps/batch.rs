//! Merges the riders of a batch behind its first task, and checks them once, together.

use anyhow::Result;
use shared::{Car, Outcome, TaskMerge};

use super::train::Concluded;
use crate::mission::Mission;

impl Mission {
    /// `first` has passed its own check. Gives nothing if no rider could follow it.
    pub(super) async fn run_batch(&self, first: TaskMerge) -> Result<Option<Outcome>> {
        let train = self.couple_riders(first).await?;
        let [_, .., (_, last)] = &train[..] else { return Ok(None) };
        let mut checks = Vec::new();
        for check in train.iter().flat_map(|(car, _)| &car.checks) {
            if !checks.contains(&check) {
                checks.push(check);
            }
        }
        for check in checks {
            // The halves are its second run.
            let receipt = match self.check_once(check, &last.to).await? {
                Ok((run, _)) if run.passed() => continue,
                Ok((_, receipt)) => receipt,
                Err(failed) => failed.receipt,
            };
            return Ok(Some(Outcome::BatchRed { tasks: train.iter().map(|(car, _)| car.task).collect(), receipt }));
        }
        self.push(&last.to).await?;
        for (car, merge) in &train {
            if let Some(order) = &car.proof {
                self.on_behalf_of(car, self.prove_work(order, &car.work, &merge.to, &merge.from)).await?;
            }
        }
        Ok(Some(Outcome::BatchMerged { merges: train.into_iter().map(|(_, merge)| merge).collect() }))
    }

    /// A rider that meets any obstacle is left off. It comes first in a later mission, which finds out whose fault that is.
    async fn couple_riders(&self, first: TaskMerge) -> Result<Vec<(&Car, TaskMerge)>> {
        let Some((leader, riders)) = self.view().batch.split_first() else { return Ok(Vec::new()) };
        // One transfer for all. If that fails, each is asked for by itself.
        self.fetch(&riders.iter().map(|car| car.work.commit.as_str()).collect::<Vec<_>>()).await.ok();
        let (mut tip, mut laid_out) = (first.to.clone(), None);
        let mut train = vec![(leader, first)];
        for car in riders {
            self.log().say(&format!("Adding {} to the batch.", car.task));
            match self.on_behalf_of(car, self.couple(car, &tip, &mut laid_out)).await {
                Ok(to) => {
                    let from = std::mem::replace(&mut tip, to.clone());
                    train.push((car, TaskMerge { task: car.task, from, to }));
                }
                Err(error) if self.halt().reason().is_some() => return Err(error),
                Err(error) => self.log().say(&format!("{} waits for the next batch. {error:#}", car.task)),
            }
        }
        Ok(train)
    }

    async fn couple(&self, car: &Car, tip: &str, laid_out: &mut Option<String>) -> Result<String> {
        self.fetch(&[&car.work.commit]).await?;
        let to = match self.onto(car.task, &car.work, tip, laid_out).await? {
            Concluded::As(commit) => commit,
            Concluded::Conflicts(files) => anyhow::bail!("It conflicts in {}.", files.join(", ")),
        };
        if let Some(check) = &car.own_check {
            *laid_out = None;
            let passed = self.run_check_in(self.room_for(check), check, &to).await?.is_ok_and(|(run, _)| run.passed());
            anyhow::ensure!(passed, "Its own check fails.");
        }
        Ok(to)
    }

    /// Commands are told that they run for this task, and their receipts are its own.
    async fn on_behalf_of<T>(&self, car: &Car, work: impl Future<Output = T>) -> T {
        self.workspace().serve_rider(Some(car.task).filter(|&task| self.view().subject != task.into()));
        let done = work.await;
        self.workspace().serve_rider(None);
        done
    }
}
