{# JUnit: one case for the verdict, one for each finding, and one for each measure with a tolerance. #}
{% set measures = gate.comparison.measures|rejectattr("tolerance", "none")|list if gate.comparison else [] %}
{% set failed = (gate.failing + gate.left_out)|map(attribute="code")|unique|list %}
{% set tests = 1 + r.findings|length + measures|length %}
{% set failures = (not gate.goals_met)|int + failed|length + measures|selectattr("status", "eq", "regressed")|list|length %}
{% set skipped = r.findings|selectattr("status", "eq", "skipped")|rejectattr("code", "in", failed)|list|length + measures|selectattr("status", "eq", "not_judged")|list|length %}
<?xml version="1.0" encoding="utf-8"?>
<testsuites name="reportgen check" tests="{{ tests }}" failures="{{ failures }}" errors="0">
  <testsuite name="{{ names.title }}" tests="{{ tests }}" failures="{{ failures }}" errors="0" skipped="{{ skipped }}" time="0">
    <properties>
      <property name="dossier" value="{{ dossier_id }}"/>
    </properties>
    <testcase classname="verdict" name="goals_met" time="0">
{% if gate.goals_met %}
      <system-out>{{ words.verdict }}</system-out>
{% else %}
      <failure type="{{ r.verdict.code }}" message="{{ verdict_words().title }}">{{ words.verdict }}</failure>
{% endif %}
    </testcase>
{% for finding in r.findings %}
    <testcase classname="findings" name="{{ finding.code }}" time="0">
{% if finding in gate.failing %}
      <failure type="fail" message="{{ words_for(finding).evidence }}">{{ words_for(finding).evidence }}</failure>
{% elif finding in gate.left_out %}
      <failure type="left_out" message="{{ words.left_out }}">{{ words.left_out }}</failure>
{% elif finding.status == "skipped" %}
      <skipped message="{{ finding.reason }}"/>
{% else %}
      <system-out>{{ names.judgements[finding.status] }}. {{ words_for(finding).evidence }}</system-out>
{% endif %}
    </testcase>
{% endfor %}
{% for own in measures %}
    <testcase classname="regressions" name="{{ own.metric }}" time="0">
{% if own.status == "regressed" %}
      <failure type="regressed" message="{{ words.movement(own) }}">{{ words.movement(own) }} {{ changes.data_notice }}</failure>
{% elif own.status == "not_judged" %}
      <skipped message="{{ words.movement(own) }}"/>
{% else %}
      <system-out>{{ words.movement(own) }} {{ changes.data_notice }}</system-out>
{% endif %}
    </testcase>
{% endfor %}
  </testsuite>
</testsuites>
