{# The card's front matter. Each value is quoted as it is printed, so print it whole. #}
{% set table = r.cohort.review.sources[-1] %}
language: en
pipeline_tag: tabular-classification
tags:
- tabular-classification
- medical
- reportgen
metrics:
{% set types = {"auroc": "roc_auc", "sensitivity": "recall", "ppv": "precision", "brier": "brier_score"} %}
{% set measures = namespace(shown=[]) %}
{% for metric in ("auroc", "sensitivity", "specificity", "ppv", "npv", "brier", "calibration_slope", "observed_expected", "net_benefit") if r.performance[metric].value is not none %}
{% set measures.shown = measures.shown + [metric] %}
- {{ types.get(metric, metric) }}
{% endfor %}
model-index:
- name: {{ names.title }}
  results:
  - task:
      type: tabular-classification
    dataset:
      name: {{ table.name }}
      type: tabular
      split: {{ r.workflow.design }}
      revision: {{ table.sha256 }}
    metrics:
{% for metric in measures.shown %}
    - type: {{ types.get(metric, metric) }}
      name: {{ names.metrics[metric] }}
      value: {{ r.performance[metric].value|round(3) + 0.0 }}
{% endfor %}
reportgen:
  dossier: {{ dossier_id }}
  verdict: {{ r.verdict.code }}
  model_fingerprint: {{ r.workflow.model.fingerprint }}
