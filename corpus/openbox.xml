<?xml version="1.0" encoding="UTF-8"?>
<!-- Main windows fill the screen without a frame, so the screen is the game's client area. -->
<openbox_config xmlns="http://openbox.org/3.4/rc">
  <theme><keepBorder>no</keepBorder><titleLayout>LC</titleLayout></theme>
  <placement><policy>Smart</policy><center>yes</center></placement>
  <mouse>
    <context name="Client">
      <mousebind button="Left" action="Press"><action name="Focus"/><action name="Raise"/></mousebind>
    </context>
    <context name="Close">
      <mousebind button="Left" action="Click"><action name="Close"/></mousebind>
    </context>
  </mouse>
  <applications>
    <application type="normal"><decor>no</decor><maximized>yes</maximized></application>
  </applications>
</openbox_config>
