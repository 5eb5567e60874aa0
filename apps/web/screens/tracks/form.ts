/** The form holds a track as typed text. */
import type { GateRule } from '#contract/bulk-updates.js';
import type { Input } from '#contract/operations.js';
import type { StageRule, Track, TrackSpec } from '#contract/tracks.js';
import { NO_VERSION } from '#contract/versions.js';
import { listOf, optional } from '../../data/form.js';
import { gateForm, type GateForm } from '../updates/gate.js';

export interface StageForm extends GateForm, Record<keyof StageRule['select'], string> {
  readonly name: string;
  readonly until: StageRule['until'];
  readonly automatic: boolean;
}

export interface TrackForm extends GateForm, Record<'name' | 'source' | 'start', string> {
  readonly version: number;
  readonly stages: StageForm[];
}

export function stageForm(stage: Partial<StageRule> = {}): StageForm {
  const { name = '', select = {}, gate, until = 'Proposed', automatic = false } = stage;
  const { repository = '', labelSelector = '', upstream = '', names = [] } = select;
  const selector = { repository, labelSelector, upstream, names: names.join(', ') };
  return { name, until, automatic, ...selector, ...gateForm(gate) };
}

export function trackForm(track?: Track): TrackForm {
  const spec = track?.spec as TrackSpec | undefined;
  return {
    name: track?.name ?? '',
    version: track?.version ?? NO_VERSION,
    source: spec?.source ?? '',
    start: spec?.start ?? '',
    stages: (spec?.stages ?? [{ name: 'staging' }, { name: 'production' }]).map(stageForm),
    ...gateForm(spec?.gate),
  };
}

function listIfAny(text: string): string[] | undefined {
  const items = listOf(text);
  return items.length > 0 ? items : undefined;
}

function gateOf({ manual, checks, healthyFor }: GateForm): GateRule | undefined {
  const rule = {
    manual: manual || undefined,
    checks: listIfAny(checks),
    healthyFor: optional(healthyFor),
  };
  return Object.values(rule).some(Boolean) ? rule : undefined;
}

export function inputOf(form: TrackForm): Input<'saveTrack'> {
  return {
    name: form.name.trim(),
    version: form.version,
    source: form.source.trim(),
    start: optional(form.start),
    gate: gateOf(form),
    stages: form.stages.map((stage) => ({
      name: stage.name.trim(),
      select: {
        repository: optional(stage.repository),
        labelSelector: optional(stage.labelSelector),
        upstream: optional(stage.upstream),
        names: listIfAny(stage.names),
      },
      gate: gateOf(stage),
      until: stage.until,
      automatic: stage.automatic || undefined,
    })),
  };
}
