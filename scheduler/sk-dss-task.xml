<?xml version="1.0"?>
<!-- For the Windows Task Scheduler. Correct the two paths at the end. Then, as an administrator:
     schtasks /Create /TN SK-DSS /XML sk-dss-task.xml /RU ACCOUNT /RP *
     schtasks /Run /TN SK-DSS
     ACCOUNT must be able to write to the workspace. Secrets go into its environment variables. -->
<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
  <RegistrationInfo>
    <Description>SK-DSS scheduler</Description>
  </RegistrationInfo>
  <Triggers>
    <BootTrigger>
      <Delay>PT1M</Delay>
    </BootTrigger>
  </Triggers>
  <Settings>
    <!-- No time limit. By default, Windows stops a task after 72 hours. -->
    <ExecutionTimeLimit>PT0S</ExecutionTimeLimit>
    <DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
    <StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
    <MultipleInstancesPolicy>IgnoreNew</MultipleInstancesPolicy>
    <RestartOnFailure>
      <Interval>PT1M</Interval>
      <Count>10</Count>
    </RestartOnFailure>
  </Settings>
  <Actions>
    <Exec>
      <Command>C:\sk-dss\Scripts\sk-dss.exe</Command>
      <Arguments>-C "C:\sk-dss-workspace" schedule</Arguments>
    </Exec>
  </Actions>
</Task>
