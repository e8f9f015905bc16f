select model, count(*) as replies, sum(response like '%"confidence":%0.9%') as "state 0.9",
  sum(exists(
    select 1
    from json_each('["T-958", "SH-9951", "LN-975", ": 17", "\"85\"", "barley", "Fenn"]') as own
    where instr(response, own.value) and not instr(prompt, trim(own.value, '": '))
  )) as "copy a value"
from attempts
where model like '%+examples' and run != 7365  -- which only repeats others
group by model order by 4 desc
